// What a Runner asks of a worker, and what comes back.
#pragma once

#include "extractor/run/gpu_kernel.h"
#include "extractor/run/runner.h"
#include "extractor/run/wire.h"
#include "extractor/run/worker_pool.h"

namespace kgen::run {

inline constexpr std::string_view kKernelRole = "run";
inline constexpr std::string_view kCudaRole = "cuda";

enum class Task : std::uint8_t {
  ChooseExamples,
  PickObserved,
  RunAll,  // One example for each launch, up to the first that fails.
  FindGradients,
};

struct AdjointJob {
  std::string code;
  ArgumentLayout layout;
  std::vector<Example> examples;  // Of the forward kernel, each with its seeds.
};

struct Job {
  Task task = Task::RunAll;
  RunLimits limits;
  std::string code;  // LLVM IR, or PTX.
  ArgumentLayout layout;
  std::vector<Launch> launches;
  std::optional<GpuKernel> gpu;       // Set if the code is for NVIDIA's GPUs.
  std::vector<Example> observed;      // For PickObserved, in place of `launches`.
  std::optional<AdjointJob> adjoint;  // For FindGradients.
};

struct Reply {
  RunOutcome outcome;
  bool more_launches_may_help = false;
  bool retire = false;  // The worker should get no further job.
};

auto members(Is<GpuKernel> auto& it) { return std::tie(it.cooperative, it.shared_bytes); }
auto members(Is<AdjointJob> auto& it) { return std::tie(it.code, it.layout, it.examples); }
auto members(Is<Job> auto& it) {
  return std::tie(it.task, it.limits.cpu_seconds, it.limits.memory_mb, it.code, it.layout, it.launches, it.gpu,
                  it.observed, it.adjoint);
}
auto members(Is<Reply> auto& it) {
  return std::tie(it.outcome.rejection, it.outcome.examples, it.more_launches_may_help, it.retire);
}

// Has one of the pool's workers do the job.
Reply perform(WorkerPool& pool, const Job& job);

// Completes the job with the examples' launches, has it done, and says how the first example differs, if any does.
std::optional<Rejection> replay(const std::function<RunOutcome(const Job&)>& run, Job job,
                                const KernelSignature& signature, const std::vector<Example>& examples);

// Answers jobs until kgen closes the channel.
void serve_cuda(const Channel& channel);

}  // namespace kgen::run
