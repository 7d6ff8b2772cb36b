// Tries PTX with NVIDIA's own tools, as far as this machine has them.
#pragma once

#include <optional>
#include <string>

#include "extractor/run/cuda_runner.h"
#include "judge/sandbox/trial.h"

namespace kgen::eval {

// Safe to call from many threads at once. They take turns on the GPU.
class PtxBench {
 public:
  // Assembles the text with ptxas, then runs the launches, if there are any, on the GPU.
  TrialOutcome run(const Trial& trial);

  // Why no launch can run just now, if none can.
  std::optional<std::string> gpu_problem();

 private:
  TrialOutcome run_on_gpu(const Trial& trial, bool assembled);

  CudaRunner gpu_;
};

}  // namespace kgen::eval
