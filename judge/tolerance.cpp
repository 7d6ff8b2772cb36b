#include "judge/tolerance.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "extractor/run/compare.h"

namespace kgen::eval {
namespace {

// The spread is the largest of a few samples, so it may be too small.
constexpr double kSpreads = 4;

// What a value may differ by, however well its arithmetic is conditioned: another formula rounds elsewhere.
struct Allowance {
  double of_element = 0;  // Times the largest component of its vector or matrix, or itself.
  double of_array = 0;    // Times the median of the values that the launch writes to its array.
  double least = 0;       // A GPU may flush numbers below this to zero.
};

Allowance allowance_for(Scalar scalar) {
  if (scalar == Scalar::Float16) return {4e-3, 1e-3, 0x1p-23};
  if (scalar == Scalar::Float32) return {1e-5, 1e-6, 0x1p-126};
  return scalar == Scalar::Float64 ? Allowance{1e-12, 1e-13, 0x1p-1022} : Allowance{};
}

double finite_size(double value) { return std::isfinite(value) ? std::abs(value) : 0; }

double median_written(const std::vector<double>& before, const std::vector<double>& after) {
  std::vector<double> sizes;
  for (std::size_t at = 0; at < after.size(); ++at) {
    if (after[at] != before[at] && std::isfinite(after[at])) sizes.push_back(std::abs(after[at]));
  }
  if (sizes.empty()) return 0;
  const auto middle = sizes.begin() + (std::ssize(sizes) - 1) / 2;
  std::ranges::nth_element(sizes, middle);
  return *middle;
}

std::optional<WrongValue> find_beyond(const run::ArgumentLayout& layout, const Test& test,
                                      const std::vector<Argument>& outputs, double tolerances) {
  for (std::size_t index = 0; index < layout.fields.size(); ++index) {
    const run::Field& field = layout.fields[index];
    const Argument& input = test.launch.inputs[index];
    const std::vector<double>& wanted = run::final_values(input, test.outputs);
    const std::vector<double>& got = run::final_values(input, outputs);
    if (&wanted == &got || wanted == got) continue;
    const auto spread = std::ranges::find(test.spread, field.name, &Argument::name);
    const Allowance allowance = allowance_for(field.scalar);
    const double floor = allowance.least + allowance.of_array * median_written(input.values, wanted);
    for (std::size_t at = 0; at < wanted.size(); ++at) {
      if (at >= got.size()) return WrongValue{index, at, wanted[at], NAN};
      if (run::same_values({&wanted[at], 1}, {&got[at], 1})) continue;
      const auto element = std::span(wanted).subspan(at - at % field.components, field.components);
      const double largest = finite_size(std::ranges::max(element, {}, finite_size));
      const double moved = spread == test.spread.end() ? 0 : spread->values[at];
      const double allowed = tolerances * (floor + allowance.of_element * largest + kSpreads * moved);
      // Arithmetic on an infinity may give NaN in another order.
      const bool is_near = std::isfinite(wanted[at]) ? std::abs(got[at] - wanted[at]) <= allowed
                                                     : std::isinf(moved) && !std::isfinite(got[at]);
      if (!is_near) return WrongValue{index, at, wanted[at], got[at]};
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<WrongValue> find_wrong_value(const run::ArgumentLayout& layout, const Test& test,
                                           const std::vector<Argument>& outputs) {
  return find_beyond(layout, test, outputs, 1);
}

bool tells_apart(const run::ArgumentLayout& layout, const Test& test, const std::vector<Argument>& outputs) {
  return find_beyond(layout, test, outputs, 2).has_value();
}

}  // namespace kgen::eval
