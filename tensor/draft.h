// A random tensor program, as text.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "language/generator_settings.h"

namespace kgen::tensor {

inline constexpr std::array<std::string_view, 9> kCategories = {
    "elementwise", "reduction", "scan", "layout", "matmul", "attention", "convolution", "normalization", "loss"};

struct Draft {
  std::string name;
  std::string category;
  std::string description;
  std::vector<std::string> features;  // Its operators, its types and the schedules of its answer, sorted.
  std::uint64_t structure = 0;        // The same for programs that differ only in names, constants and spelling.
  std::string torch_source;
  std::string numpy_source;  // Empty where NumPy cannot say the same.
  std::string cuda_source;
  std::string cuda_unfused;
};

// A pure function of its arguments. No categories means all. Nothing is compiled or run. Throws Refusal.
Draft draw_program(std::uint64_t seed, std::uint64_t index, const std::vector<std::string>& categories,
                   KernelSize size);

}  // namespace kgen::tensor
