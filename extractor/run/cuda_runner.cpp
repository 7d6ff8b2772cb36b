#include "extractor/run/cuda_runner.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "extractor/run/cuda_driver.h"
#include "extractor/run/rejected.h"

namespace kgen {
namespace {

// Another program's use of the GPU may be brief, and so is the driver's clearing up after a worker.
constexpr std::chrono::milliseconds kPauses[] = {std::chrono::milliseconds(100), std::chrono::milliseconds(400)};

bool failed_with(const RunOutcome& outcome, std::string_view reason) {
  return outcome.rejection && outcome.rejection->reason == reason;
}

// The same launches of a kernel that does nothing, in half the time.
run::Job idle_twin(run::Job job) {
  job.code = fmt::format(
      ".version 7.8\n.target sm_50\n.address_size 64\n.visible .entry {}_cuda_kernel_forward()\n{{\nret;\n}}\n",
      job.layout.kernel_name);
  job.limits.cpu_seconds /= 2;
  return job;
}

}  // namespace

std::string describe_gpu() { return run::CudaDriver().describe_device(); }

void CudaRunner::require_gpu() {
  const std::scoped_lock lock(turn_);
  pool_.give_back(pool_.borrow());
}

RunOutcome CudaRunner::attempt(const run::Job& job) {
  try {
    return run::perform(pool_, job).outcome;
  } catch (const Error& error) {
    return {Rejection{run::reason::kGpuUnavailable, error.what()}};
  }
}

RunOutcome CudaRunner::run(const run::Job& job) {
  if (std::ranges::any_of(job.launches, [](const Launch& launch) { return !launch.objects.empty(); }))
    return {Rejection{run::reason::kUnsupported, "kgen builds no mesh, BVH, hash grid or volume on a GPU"}};
  const std::scoped_lock lock(turn_);
  RunOutcome outcome = attempt(job);
  for (const auto pause : kPauses) {
    if (!failed_with(outcome, run::reason::kGpuUnavailable)) break;
    std::this_thread::sleep_for(pause);
    outcome = attempt(job);
  }
  // The clock also runs while other programs have the GPU.
  if (failed_with(outcome, run::reason::kTimeout) && attempt(idle_twin(job)).rejection)
    return {Rejection{run::reason::kGpuUnavailable, "the GPU does not finish even an empty kernel in time"}};
  return outcome;
}

std::optional<Rejection> CudaRunner::check_examples(const CudaKernel& kernel, const KernelSignature& signature,
                                                    const std::vector<Example>& examples, RunLimits limits) {
  return run::replay([this](const run::Job& job) { return run(job); },
                     {.limits = limits,
                      .code = std::string(kernel.ptx),
                      .gpu = run::GpuKernel{kernel.cooperative, kernel.shared_bytes}},
                     signature, examples);
}

}  // namespace kgen
