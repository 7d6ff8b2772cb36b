#include "tasks/repair/warp_errors.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

#include "language/syntax.h"
#include "support/words.h"

namespace kgen::repair {
namespace {

std::string_view between(std::string_view text, char opening, char closing) {
  text.remove_prefix(text.find(opening) + 1);
  return text.substr(0, text.find(closing));
}

// As Warp prints it: float32 for `float`. Empty for a type that is no single number.
std::string warp_scalar(std::string_view type) {
  if (type == "float" || type == "int") return fmt::format("{}32", type);
  const bool is_scalar = type.starts_with("wp.float") || type.starts_with("wp.int") || type.starts_with("wp.uint");
  return is_scalar ? std::string(type.substr(3)) : "";
}

std::optional<std::string> overload_error(std::string_view name, std::string_view list) {
  std::vector<std::string_view> types;
  for (std::size_t at = 0; at < list.size(); at += types.back().size() + 2)
    types.push_back(list.substr(at, list.find(", ", at) - at));
  if (types.empty()) return std::nullopt;
  std::vector<std::string> scalars(types.size());
  std::ranges::transform(types, scalars.begin(), warp_scalar);
  const auto others = std::ranges::count(scalars, "");

  if (others == 0 && words::is_one_of(name, {"add", "sub", "mul", "div", "min", "max", "clamp"}))
    return fmt::format("Input types must be the same, got ['{}']", fmt::join(scalars, "', '"));
  const bool has_integer = std::ranges::count(scalars, "int32") > 0;
  if (others == 0 && has_integer && words::is_one_of(name, {"pow", "sqrt", "exp", "log", "sin", "cos", "tanh"})) {
    return fmt::format("Couldn't find function overload for '{}' that matched inputs with types: [{}]", name,
                       fmt::join(scalars, ", "));
  }
  const auto is_vector = [](std::string_view type) { return type.starts_with("wp.vec") || type.starts_with("wp.mat"); };
  if (name == "mul" && others == 1 && std::ranges::any_of(types, is_vector))
    return "Object and coefficient must have the same scalar type when multiplying by scalar";
  const std::string element = types[0].starts_with("wp.array") ? warp_scalar(between(types[0], '[', ']')) : "";
  const bool has_integer_indices = std::all_of(scalars.begin() + 1, scalars.end() - (types.size() > 1 ? 1 : 0),
                                               [](const std::string& type) { return type == "int32"; });
  if (words::is_one_of(name, {"array_store", "atomic_add", "atomic_sub", "atomic_min", "atomic_max"}) && others == 1 &&
      has_integer_indices && !element.empty() && element != scalars.back()) {
    return fmt::format("{}() value argument type ({}) must be of the same type as the array ({})", name, scalars.back(),
                       element);
  }
  return std::nullopt;
}

// There Warp names the line of the operand that it read last, and kgen that of the call.
bool is_in_wrapped_statement(std::string_view code, int line) {
  const syntax::Tree tree = syntax::parse(code);
  bool found = false;
  for (const syntax::Node* definition : tree.statements) {
    syntax::walk(*definition, [&](const syntax::Node& node) {
      const int first = node.first_line;
      const int last = node.last_line;
      found |= node.body.empty() && first < last && first <= line && line <= last;
    });
  }
  return found;
}

}  // namespace

std::optional<std::string> warp_error_for(const Refusal& refusal, std::string_view code) {
  const std::string_view message = refusal.what();
  const std::string_view name = between(message, '`', '`');
  const std::string place = fmt::format("line {}: ", refusal.location().line);
  if (refusal.reason() == reason::kNoOverload && message.ends_with(')')) {
    const std::optional<std::string> error = overload_error(name, between(message, '(', ')'));
    if (!error || is_in_wrapped_statement(code, refusal.location().line)) return std::nullopt;
    return place + *error;
  }
  // Warp's line for this one is merely the last of the loop.
  if (refusal.reason() == reason::kConstantMutated && message.starts_with('`')) {
    return fmt::format(
        "Error mutating a constant {} inside a dynamic loop, use the following syntax: pi = float(3.141) to declare a "
        "dynamic variable",
        name);
  }
  if (refusal.reason() == reason::kUndefinedName && message.starts_with("Warp ") &&
      !is_in_wrapped_statement(code, refusal.location().line)) {
    return fmt::format(
        "{}Could not find function wp.{} as a built-in or user-defined function. Note that user functions must be "
        "annotated with a @wp.func decorator to be called from a kernel.",
        place, name);
  }
  return std::nullopt;
}

}  // namespace kgen::repair
