// Random kernels, each a pure function of (settings, seed, index).
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "language/launch.h"
#include "support/random.h"

namespace kgen {

enum class KernelSize : std::uint8_t { Small, Mixed, Large };

struct Weight {
  std::string name;
  double weight = 1;

  bool operator==(const Weight&) const = default;
};

struct GeneratorSettings {
  std::vector<Weight> categories;  // Empty: all, at their usual shares.
  std::vector<Weight> features;    // Factors on how often a policy turns a feature on; 0 rules it out.
  KernelSize size = KernelSize::Mixed;
  bool for_mlir = false;        // Prefer kernels that kgen can express in MLIR.
  bool differentiable = false;  // Prefer kernels whose backward code is their derivative.
};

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
