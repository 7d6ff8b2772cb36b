// Runs trials in confined, disposable processes.
//
// A worker holds a warm Clang and JIT, and forks for each trial. The copy reads the trial from a channel of its own,
// so the worker never sees a completion or a reference, and no copy can find one in its memory or leave one behind.
#pragma once

#include <functional>

#include "cuda/runner.h"
#include "extractor/run/worker_pool.h"
#include "judge/sandbox/ptx_bench.h"
#include "judge/sandbox/trial.h"

namespace kgen::eval {

inline constexpr std::string_view kSandboxRole = "eval";

// Says from its fingerprint whether code has run on these launches before, and need not again.
// The outcome is then empty.
using KnowsCode = std::function<bool(const std::string& fingerprint)>;

using LentLaunches = std::vector<const Launch*>;

// Safe to call from many threads at once. main() must call serve_if_eval_worker().
class Sandbox {
 public:
  // Throws Error if this system cannot confine a process, or lacks the headers of the trial's Warp.
  TrialOutcome run(Trial trial);
  // With these in the place of the trial's own launches, which saves a copy of them for each answer.
  TrialOutcome run(Trial trial, const LentLaunches& launches, const KnowsCode& knows = nullptr);

  // Why this machine runs no code of the toolchain, if it does not.
  std::optional<std::string> obstacle_to(const Toolchain& toolchain);

  // For whole CUDA programs.
  cuda::Runner& programs() { return programs_; }

 private:
  std::optional<TrialOutcome> try_on(std::unique_ptr<run::Worker> worker, const Trial& trial,
                                     const LentLaunches& launches, const KnowsCode& knows, int& status);

  run::WorkerPool pool_{kSandboxRole};
  PtxBench ptx_bench_;
  cuda::Runner programs_;
};

}  // namespace kgen::eval
