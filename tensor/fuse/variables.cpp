#include "tensor/fuse/variables.h"

#include <algorithm>

#include "support/words.h"

namespace kgen::tensor {

std::string claim_name(const std::string& wanted, Names& taken) {
  std::string name = wanted;
  for (int number = 2; !taken.insert(name).second; ++number) name = wanted + std::to_string(number);
  return name;
}

std::string variable_name(const Index& extent) {
  const auto& atoms = extent.terms()[0].atoms;
  if (atoms.size() != 1) return atoms.empty() ? "k" : "j";
  std::string size = atoms[0]->key;
  size.erase(size.find_last_not_of("0123456789") + 1);
  const std::string last = size.substr(size.rfind('_') + 1);
  if (words::is_one_of(last, {"rows", "cols", "heads", "bins", "steps", "slots", "keys", "edges", "nodes"}))
    return last.substr(0, last.size() - 1);
  if (size == "classes") return "cls";
  if (size == "length" || size == "seq") return "t";
  if (size == "head_dim") return "d";
  if (size.size() == 1) return size == "m" ? "i" : "j";
  const std::string initials = last == size ? size.substr(0, 1) : size.substr(0, 1) + last[0];
  return words::is_one_of(initials, {"if", "do", "or", "l", "o"}) ? "j" : initials;
}

Indices new_position(const Shape& shape, Names& taken) {
  Indices position;
  for (const Index& extent : shape)
    position.push_back(extent == 1 ? Index(0) : Index::variable(claim_name(variable_name(extent), taken), extent));
  return position;
}

Indices position_within(const Graph& graph, const Node& reduction, Indices at, Names& taken) {
  const Shape& shape = graph[reduction.operands[0]].shape;
  auto fixed = std::ranges::count_if(reduction.axes, [&](int axis) { return shape[axis].constant().has_value(); });
  const bool is_window = fixed == 2 || fixed == 3;
  for (const int axis : reduction.axes) {
    const std::string name =
        is_window && shape[axis].constant() ? std::string{'k', "whd"[--fixed]} : variable_name(shape[axis]);
    at[axis] = Index::variable(claim_name(name, taken), shape[axis]);
  }
  return at;
}

Indices variables_of(const Indices& position) { return without(position, {0}); }

Indices extents_of(const Indices& variables) {
  Indices extents;
  for (const Index& variable : variables) extents.push_back(variable.atom()->left);
  return extents;
}

Indices without(Indices variables, const Indices& others) {
  std::erase_if(variables, [&](const Index& variable) { return std::ranges::count(others, variable) > 0; });
  return variables;
}

}  // namespace kgen::tensor
