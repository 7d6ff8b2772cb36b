#include "extractor/run/compare.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "extractor/run/rejected.h"

namespace kgen::run {
namespace {

bool agree(Scalar scalar, double expected, double actual, Tolerance tolerance) {
  if (expected == actual || (std::isnan(expected) && std::isnan(actual))) return true;
  if (!is_float(scalar) || tolerance == Tolerance::Exact || !std::isfinite(expected)) return false;
  const bool coarse = tolerance == Tolerance::Coarse || (tolerance == Tolerance::ByType && scalar == Scalar::Float16);
  return std::abs(actual - expected) <= (coarse ? 4e-3 + 1e-2 * std::abs(expected) : 1e-5 + 1e-4 * std::abs(expected));
}

}  // namespace

const std::vector<double>& final_values(const Argument& input, const std::vector<Argument>& outputs) {
  const auto output = std::ranges::find(outputs, input.name, &Argument::name);
  return output == outputs.end() ? input.values : output->values;
}

bool all_finite(const std::vector<Argument>& arguments) {
  const auto is_finite = [](double value) { return std::isfinite(value); };
  return std::ranges::all_of(arguments, [&](const Argument& it) { return std::ranges::all_of(it.values, is_finite); });
}

std::string show_value(Scalar scalar, double value) {
  if (!is_float(scalar)) return std::isinf(value) ? "beyond 2^53" : fmt::format("{:.0f}", value);
  return scalar == Scalar::Float64 ? fmt::format("{}", value) : fmt::format("{}", static_cast<float>(value));
}

std::optional<std::string> first_difference(const ArgumentLayout& layout, const Launch& launch,
                                            const std::vector<Argument>& expected, const std::vector<Argument>& actual,
                                            Tolerance tolerance) {
  for (std::size_t index = 0; index < layout.fields.size(); ++index) {
    const Field& field = layout.fields[index];
    const std::vector<double>& wanted = final_values(launch.inputs[index], expected);
    const std::vector<double>& got = final_values(launch.inputs[index], actual);
    if (&wanted == &got) continue;
    if (wanted.size() != got.size()) {
      return fmt::format("{} has {} values, not {}", field.name, got.size(), wanted.size());
    }
    for (std::size_t at = 0; at < wanted.size(); ++at) {
      if (agree(field.scalar, wanted[at], got[at], tolerance)) continue;
      return fmt::format("{}[{}] is {}, not {}", field.name, at, show_value(field.scalar, got[at]),
                         show_value(field.scalar, wanted[at]));
    }
  }
  return std::nullopt;
}

Example normalized(const ArgumentLayout& layout, Example example) {
  example.launch = normalized(layout, std::move(example.launch));
  for (const Argument& output : example.outputs) {
    const auto input = std::ranges::find(example.launch.inputs, output.name, &Argument::name);
    if (input == example.launch.inputs.end() || input->shape.empty() || input->shape != output.shape ||
        std::ranges::count(example.outputs, output.name, &Argument::name) != 1) {
      throw Rejected(reason::kBadLaunch,
                     fmt::format("the output '{}' is repeated or is not an input array of its shape", output.name));
    }
  }
  return example;
}

}  // namespace kgen::run
