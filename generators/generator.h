// Random kernels, each a pure function of (settings, seed, index).
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "language/generator_settings.h"
#include "language/launch.h"
#include "support/random.h"

namespace kgen {

struct GeneratedKernel {
  std::string python_source;
  std::string category;
  std::string description;
  std::function<Launch(RandomStream&)> draw_launch;  // Small inputs on which the kernel stays in bounds.
};

std::span<const std::string_view> category_names();
std::span<const std::string_view> feature_names();

// Throws UsageError, naming the choices, for an unknown category or feature or a bad weight.
void check_settings(const GeneratorSettings& settings);

GeneratedKernel generate_kernel(const GeneratorSettings& settings, std::uint64_t seed, std::uint64_t index);

}  // namespace kgen
