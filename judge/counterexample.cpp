#include "judge/counterexample.h"

#include <fmt/core.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "extractor/run/compare.h"
#include "language/spatial_objects.h"

namespace kgen::eval {
namespace {

constexpr std::size_t kMostValuesOfAnArray = 12;
constexpr std::size_t kLongest = 900;

std::string element_name(const Argument& input, std::size_t element) {
  std::vector<std::size_t> indices(input.shape.size());
  for (std::size_t axis = indices.size(); axis-- > 0; element /= input.shape[axis])
    indices[axis] = element % input.shape[axis];
  return fmt::format("{}[{}]", input.name, fmt::join(indices, ", "));
}

std::string element_value(const run::Field& field, const Argument& input, std::size_t element) {
  std::vector<std::string> parts;
  parts.reserve(field.components);
  for (int component = 0; component < field.components; ++component)
    parts.push_back(run::show_value(field.scalar, input.values[element * field.components + component]));
  return parts.size() == 1 ? parts[0] : fmt::format("({})", fmt::join(parts, ", "));
}

// As nested lists.
std::string whole_array(const run::Field& field, const Argument& input, std::size_t axis = 0, std::size_t start = 0) {
  if (axis == input.shape.size()) return element_value(field, input, start);
  std::vector<std::string> parts;
  parts.reserve(input.shape[axis]);
  for (int index = 0; index < input.shape[axis]; ++index)
    parts.push_back(whole_array(field, input, axis + 1, start * input.shape[axis] + index));
  return fmt::format("[{}]", fmt::join(parts, ", "));
}

// The threads that touch the element, if the reference's touches are known.
std::set<std::uint32_t> threads_at(const Test& test, int array, std::size_t element) {
  std::set<std::uint32_t> threads;
  for (const Touch& touch : test.touches) {
    if (touch.array == array && touch.element == element) threads.insert(touch.thread);
  }
  return threads;
}

std::set<std::size_t> elements_used(const Test& test, int array, const std::set<std::uint32_t>& threads) {
  std::set<std::size_t> elements;
  for (const Touch& touch : test.touches) {
    if (touch.array == array && threads.contains(touch.thread)) elements.insert(touch.element);
  }
  return elements;
}

std::string describe_input(const run::Field& field, const Argument& input, const std::set<std::size_t>& used) {
  if (holds_object_ids(input)) return input.name + " is a mesh, BVH, grid or volume";
  const std::string view =
      input.strides.empty() ? "" : fmt::format(" (a view, strides in elements ({}))", fmt::join(input.strides, ", "));
  if (input.shape.empty() || input.values.size() <= kMostValuesOfAnArray)
    return fmt::format("{}{} = {}", input.name, view, whole_array(field, input));
  std::vector<std::string> parts;
  for (const std::size_t element : used) {
    const bool is_full = parts.size() * field.components >= kMostValuesOfAnArray;
    parts.push_back(
        is_full ? "..." : fmt::format("{} = {}", element_name(input, element), element_value(field, input, element)));
    if (is_full) break;
  }
  return fmt::format("{}{} of shape ({}){}{}", input.name, view, fmt::join(input.shape, ", "),
                     parts.empty() ? "" : " with ", fmt::join(parts, ", "));
}

}  // namespace

std::string describe_counterexample(const run::ArgumentLayout& layout, const Test& test, const WrongValue& wrong) {
  const run::Field& output = layout.fields[wrong.field];
  const std::size_t element = wrong.at / output.components;
  std::string text = element_name(test.launch.inputs[wrong.field], element);
  if (output.components > 1) text = fmt::format("component {} of {}", wrong.at % output.components, text);
  text += fmt::format(" is {}, not {}, for dim ({})", run::show_value(output.scalar, wrong.got),
                      run::show_value(output.scalar, wrong.wanted), fmt::join(test.launch.dim, ", "));

  const std::set<std::uint32_t> threads = threads_at(test, output.array, element);
  for (std::size_t index = 0; index < layout.fields.size(); ++index) {
    const run::Field& field = layout.fields[index];
    const Argument& input = test.launch.inputs[index];
    std::set<std::size_t> used = elements_used(test, field.array, threads);
    // Tiles leave no touches, so their arrays are shown from the start.
    if (test.touches.empty() && input.values.size() > kMostValuesOfAnArray) {
      const std::size_t count = std::min(input.values.size() / field.components, kMostValuesOfAnArray + 1);
      while (used.size() < count) used.insert(used.size());
    }
    const std::string part = describe_input(field, input, used);
    if (text.size() + part.size() > kLongest) return text + "; ...";
    text += "; " + part;
  }
  return text;
}

}  // namespace kgen::eval
