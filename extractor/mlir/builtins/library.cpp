#include "extractor/mlir/builtins/library.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/error.h"

namespace kgen::mlir {
namespace {

// Float32 is the usual case, so only other floats show in the name.
std::string symbol_of(const Recipe& recipe, const Ty& type) {
  std::string symbol(recipe.name);
  if (type.columns != 0) symbol += fmt::format("_{}x{}", type.rows, type.columns);
  if (type.is_real() && type.scalar != Scalar::Float32) symbol += "_" + type.component().text();
  return symbol;
}

}  // namespace

const Recipe* find_recipe(std::string_view name) {
  static const auto by_name = [] {
    std::unordered_map<std::string_view, const Recipe*> all;
    for (const auto group : {scalar_recipes(), matrix_recipes(), rotation_recipes(), random_recipes()}) {
      for (const Recipe& recipe : group) all.emplace(recipe.name, &recipe);
    }
    return all;
  }();
  const auto found = by_name.find(name);
  return found != by_name.end() ? found->second : nullptr;
}

Values expand(const Recipe& recipe, Arguments arguments) {
  if (recipe.parameters.empty()) return recipe.build(arguments);
  const auto define = [&](Builder& builder) {
    Values parameters;
    std::string_view names = recipe.parameters;
    for (const Value& argument : arguments) {
      const std::string_view name = names.substr(0, names.find(' '));
      names.remove_prefix(std::min(name.size() + 1, names.size()));
      parameters.push_back(builder.parameter(argument.type, std::string(name)));
    }
    return recipe.build(parameters);
  };
  return arguments[0].builder->call(std::string(recipe.name), symbol_of(recipe, arguments[0].type), arguments, define);
}

Values call_all(std::string_view name, const Values& arguments) {
  const Recipe* recipe = find_recipe(name);
  if (recipe == nullptr) throw InternalError(fmt::format("there is no MLIR recipe for {}", name));
  return expand(*recipe, arguments);
}

Value sum(Value vector) {
  if (!vector.type.is_vector() || !vector.type.is_real()) return reduce("add", vector);
  const Ty type = vector.type.component();
  return vector.builder->emit("vector.reduction",
                              fmt::format("<add>, $, $ : {} into {}", vector.type.text(), type.text()),
                              {vector, like(vector, -0.0)}, type);
}

Value position_of(Value index, Value extent) {
  Builder& builder = *index.builder;
  // Warp takes any index as an int, but an unsigned one that turned negative there would be a mistake.
  const bool is_plain = !index.type.is_signed() || builder.is_never_negative(index);
  const Value position = is_plain              ? convert(index, Ty::index())
                         : index.is_constant() ? extent + convert(index, Ty::index())
                                               : call("wrap_index", {index, extent});
  return index.node->name.empty() ? position : position.suggest(index.node->name + "_idx");
}

}  // namespace kgen::mlir
