// Prints a whole CUDA program that defines `solve`.
#pragma once

#include "tensor/print/style.h"

namespace kgen::tensor {

struct CudaText {
  std::string source;
  std::set<std::string> features;  // The schedules that it uses.
};

// The title names the kernel, if there is only one.
CudaText print_cuda(const Program& program, const Style& style, const std::string& title);

std::string solve_signature(const Program& program);

}  // namespace kgen::tensor
