// Tries PTX with NVIDIA's own tools, as far as this machine has them.
#pragma once

#include <mutex>
#include <optional>
#include <string>

#include "dataset_tools/eval/trial.h"
#include "extractor/run/worker_pool.h"

namespace kgen::eval {

// Safe to call from many threads at once. They take turns on the GPU.
class PtxBench {
 public:
  // Assembles the text with ptxas, then runs the launches, if there are any, on the GPU.
  TrialOutcome run(const Trial& trial);

  // Why no launch can run, if none can.
  const std::optional<std::string>& gpu_problem();

 private:
  TrialOutcome run_on_gpu(const Trial& trial);

  std::once_flag probed_;
  std::optional<std::string> gpu_problem_;
  std::mutex turn_;
  run::WorkerPool pool_{run::kCudaRole};
};

}  // namespace kgen::eval
