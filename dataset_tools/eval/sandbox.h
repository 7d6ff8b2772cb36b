// Runs trials in confined, disposable processes.
//
// A worker holds a warm Clang and JIT, and forks for each trial. The copy reads the trial from a channel of its own,
// so the worker never sees a completion or a reference, and no copy can find one in its memory or leave one behind.
#pragma once

#include <optional>

#include "dataset_tools/eval/trial.h"
#include "extractor/run/worker_pool.h"

namespace kgen::eval {

inline constexpr std::string_view kSandboxRole = "eval";

struct TrialOutcome {
  bool built = false;
  RunReport report;  // If it was not built, the rejection says why.
};

// Safe to call from many threads at once. main() must call serve_if_eval_worker().
class Sandbox {
 public:
  // Throws Error if this system cannot confine a process.
  TrialOutcome run(const Trial& trial);

 private:
  run::WorkerPool pool_{kSandboxRole};
};

}  // namespace kgen::eval
