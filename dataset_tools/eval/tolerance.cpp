#include "dataset_tools/eval/tolerance.h"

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

double median_written(const std::vector<double>& before, const std::vector<double>& after) {
  std::vector<double> sizes;
  for (std::size_t at = 0; at < after.size(); ++at) {
    if (after[at] != before[at]) sizes.push_back(std::abs(after[at]));
  }
  if (sizes.empty()) return 0;
  const auto middle = sizes.begin() + (std::ssize(sizes) - 1) / 2;
  std::ranges::nth_element(sizes, middle);
  return *middle;
}

std::optional<std::string> find_beyond(const run::ArgumentLayout& layout, const Test& test,
                                       const std::vector<Argument>& outputs, double tolerances) {
  for (std::size_t index = 0; index < layout.fields.size(); ++index) {
    const run::Field& field = layout.fields[index];
    const Argument& input = test.launch.inputs[index];
    const std::vector<double>& wanted = run::final_values(input, test.outputs);
    const std::vector<double>& got = run::final_values(input, outputs);
    if (&wanted == &got || wanted == got) continue;
    if (wanted.size() != got.size()) return field.name + " has another number of values";
    const auto spread = std::ranges::find(test.spread, field.name, &Argument::name);
    const Allowance allowance = allowance_for(field.scalar);
    const double floor = allowance.least + allowance.of_array * median_written(input.values, wanted);
    for (std::size_t at = 0; at < wanted.size(); ++at) {
      if (wanted[at] == got[at]) continue;
      const auto element = std::span(wanted).subspan(at - at % field.components, field.components);
      const double largest = std::abs(std::ranges::max(element, {}, [](double value) { return std::abs(value); }));
      const double moved = spread == test.spread.end() ? 0 : spread->values[at];
      if (std::abs(got[at] - wanted[at]) <= tolerances * (floor + allowance.of_element * largest + kSpreads * moved)) {
        continue;
      }
      return run::describe_difference(field, at, wanted[at], got[at]);
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> find_wrong_value(const run::ArgumentLayout& layout, const Test& test,
                                            const std::vector<Argument>& outputs) {
  return find_beyond(layout, test, outputs, 1);
}

bool tells_apart(const run::ArgumentLayout& layout, const Test& test, const std::vector<Argument>& outputs) {
  return find_beyond(layout, test, outputs, 2).has_value();
}

}  // namespace kgen::eval
