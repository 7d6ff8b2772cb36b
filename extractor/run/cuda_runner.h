// Runs PTX on an NVIDIA GPU, through the CUDA driver that is installed when kgen runs.
#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "extractor/run/job.h"

namespace kgen {

// The first visible GPU, as "NVIDIA H100 (sm_90)". Throws Error, saying what is missing, if there is none.
std::string describe_gpu();

struct CudaKernel {
  std::string_view ptx;
  bool cooperative = false;  // A whole block runs each launch index.
  int shared_bytes = 0;      // As translated for CUDA.
};

// A fault leaves CUDA unusable for the rest of a process, so the driver lives in a worker, which is then replaced.
// Safe to call from many threads, which take turns. main() must call serve_if_worker().
//
// A rejection that is no fault of the code has a reason for which run::leaves_unjudged() is true.
class CudaRunner {
 public:
  // Throws Error if there is no driver, or no GPU that is free.
  void require_gpu();

  // The job's limit on CPU time applies to the wall clock here.
  RunOutcome run(const run::Job& job);

  // Says how the first example differs on the GPU, if any does.
  std::optional<Rejection> check_examples(const CudaKernel& kernel, const KernelSignature& signature,
                                          const std::vector<Example>& examples, RunLimits limits = {});

 private:
  RunOutcome attempt(const run::Job& job);

  std::mutex turn_;
  run::WorkerPool pool_{run::kCudaRole};
};

}  // namespace kgen
