// One run of a compiled answer on one test.
#pragma once

#include "cuda/runner.h"
#include "support/error.h"
#include "tensor/check/test_case.h"

namespace kgen::tensor {

inline constexpr const char* kComputesOnHost = "computes_on_host";

struct Trial {
  std::optional<Rejection> failure;
  cuda::Cost cost;
};

// If the host does more than prepare its launches.
std::optional<Rejection> host_fault(const cuda::Cost& cost);

Trial try_on(const Program& program, const TestCase& test, cuda::Program& answer);

}  // namespace kgen::tensor
