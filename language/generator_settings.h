// What a user asks of the generators. It stands apart from them, since manifests store it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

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

}  // namespace kgen
