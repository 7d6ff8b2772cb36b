#include "generators/builder/negation.h"

#include <algorithm>
#include <array>

namespace kgen::gen {

NodeId negation(Program& program, NodeId condition) {
  constexpr std::array<std::string_view, 8> kOpposites = {"<", ">=", ">", "<=", "==", "!=", "and", "or"};
  const auto make = [&](std::string_view symbol, std::initializer_list<NodeId> operands) {
    return program.add({.kind = NodeKind::Operation, .type = Scalar::Bool, .operation = find_operator(symbol)},
                       operands);
  };
  if (program.is_operator(condition, "not")) return program.operands(condition)[0];
  const Operation* operation = program.nodes[condition].operation;
  const auto* found = std::ranges::find(kOpposites, operation ? operation->symbol : "");
  if (!operation || found == kOpposites.end()) return make("not", {condition});
  const bool connects = operation->precedence <= Precedence::And;
  const auto side = [&](int index) {
    const NodeId operand = program.operands(condition)[index];
    return connects ? negation(program, operand) : operand;
  };
  const NodeId left = side(0);
  return make(kOpposites[(found - kOpposites.begin()) ^ 1], {left, side(1)});
}

}  // namespace kgen::gen
