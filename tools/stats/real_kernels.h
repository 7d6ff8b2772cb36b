// Measures of kernels from public Warp projects: tools/stats/real_kernels.json, built into the binary.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "schemas/source.h"

namespace kgen::stats {

struct RealKernels {
  static constexpr Source kSource = Source::Warp;

  std::uint64_t kernels = 0;
  double distinct_percent = 0;
  double lines_median = 0;
  double lines_p90 = 0;
  std::map<std::string, double, std::less<>> feature_percent;
  std::vector<std::pair<std::string, std::uint64_t>> builtins;  // The kernels that call each, commonest first.
};

const RealKernels& real_kernels();

}  // namespace kgen::stats
