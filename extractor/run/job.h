// What a Runner asks of a worker, and what comes back.
#pragma once

#include "extractor/run/runner.h"
#include "extractor/run/wire.h"

namespace kgen::run {

inline constexpr std::string_view kKernelRole = "run";

enum class Task : std::uint8_t {
  ChooseExamples,
  RunAll,  // One example for each launch, up to the first that fails.
};

struct Job {
  Task task = Task::RunAll;
  RunLimits limits;
  std::string llvm_ir;
  Layout layout;
  std::vector<Launch> launches;
};

struct Reply {
  RunOutcome outcome;
  bool more_launches_may_help = false;
  bool retire = false;  // The worker should get no further job.
};

auto members(Is<Job> auto& it) {
  return std::tie(it.task, it.limits.cpu_seconds, it.limits.memory_mb, it.llvm_ir, it.layout, it.launches);
}
auto members(Is<Reply> auto& it) {
  return std::tie(it.outcome.rejection, it.outcome.examples, it.more_launches_may_help, it.retire);
}

}  // namespace kgen::run
