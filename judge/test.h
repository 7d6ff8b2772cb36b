// A launch, and what a right answer gives on it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <numeric>
#include <vector>

#include "extractor/run/wire.h"

namespace kgen::eval {

// A thread of the reference reads or writes an element. Whole tiles are not noted.
struct Touch {
  std::uint32_t thread = 0;
  int array = 0;
  std::uint32_t element = 0;
};

struct Test {
  Launch launch;
  std::vector<Argument> outputs;  // The arrays that the reference changes.
  std::vector<Argument> spread;   // How far rounding moves each value of the reference, for the arrays where it does.
  std::vector<std::uint8_t> branches;  // As in Trace.
  std::vector<Touch> touches;
  std::uint64_t steps = 0;  // The reference's.
};

auto members(run::Is<Touch> auto& it) { return std::tie(it.thread, it.array, it.element); }
auto members(run::Is<Test> auto& it) {
  return std::tie(it.launch, it.outputs, it.spread, it.branches, it.touches, it.steps);
}

inline std::int64_t product_of(const std::vector<int>& extents) {
  return std::reduce(extents.begin(), extents.end(), std::int64_t{1}, std::multiplies<std::int64_t>());
}

inline std::int64_t count_values(const Launch& launch) {
  return std::transform_reduce(launch.inputs.begin(), launch.inputs.end(), std::int64_t{0}, std::plus(),
                               [](const Argument& input) { return std::ssize(input.values); });
}

inline bool has_views(const Launch& launch) {
  return std::ranges::any_of(launch.inputs, [](const Argument& input) { return !input.strides.empty(); });
}

// Each run of such a launch costs as much as dozens of others, so it gets fewer.
inline bool is_large(const Launch& launch) { return product_of(launch.dim) > 32 || count_values(launch) > 2000; }

}  // namespace kgen::eval
