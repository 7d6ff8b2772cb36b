// What the enclosing conditions imply. Warp counts a negative index from the end, which costs a test wherever the index
// cannot be shown to be at least zero.

#include <algorithm>
#include <cmath>
#include <limits>

#include "extractor/mlir/ssa/builder.h"

namespace kgen::mlir {
namespace {

constexpr Number kUnbounded = -std::numeric_limits<Number>::infinity();
constexpr int kMaxDepth = 8;

}  // namespace

std::optional<bool> Builder::known(Value condition) const {
  if (condition.is_constant()) return condition.number() != 0;
  const auto fact = std::ranges::find(facts_, condition.node, &std::pair<const Node*, bool>::first);
  return fact != facts_.end() ? std::optional(fact->second) : std::nullopt;
}

void Builder::assume(Value condition, bool truth) {
  if (known(condition)) return;
  facts_.emplace_back(condition.node, truth);
  if (condition.node->negation != nullptr) assume(condition.with(condition.node->negation), !truth);
  if (condition.made_by(truth ? "arith.andi" : "arith.ori")) {
    assume(condition.operand(0), truth);
    assume(condition.operand(1), truth);
  }
  if (!condition.made_by("arith.cmpi")) return;
  const std::string_view predicate = std::string_view(condition.node->op->syntax).substr(0, 3);
  if (predicate[0] != 's') return;
  const bool left_is_greater = (predicate[1] == 'g') == truth;
  const bool is_strict = (predicate[2] == 't') == truth;
  const Number other = lower_bound(condition.operand(left_is_greater ? 1 : 0).node, 0);
  bounds_.emplace_back(condition.operand(left_is_greater ? 0 : 1).node, other + (is_strict ? 1 : 0));
}

// Of the node's bits read as a signed number.
Number Builder::lower_bound(const Node* node, int depth) const {
  if (node == nullptr || node->type.is_vector()) return kUnbounded;
  if (!node->constant.empty()) {
    return node->constant[0] < std::ldexp(Number{1}, node->type.bits() - 1) ? node->constant[0] : kUnbounded;
  }
  Number bound = kUnbounded;
  for (const auto& [bounded, assumed] : bounds_) bound = bounded == node ? std::max(bound, assumed) : bound;
  if (depth == kMaxDepth || node->op == nullptr || node->region != nullptr) return bound;

  const Op& op = *node->op;
  const auto of = [&](const Node* operand) { return lower_bound(operand, depth + 1); };
  const auto in = [&](int operand) { return of(op.operands[operand]); };
  const auto zero_if = [](bool holds) { return holds ? 0 : kUnbounded; };
  const auto derived = [&]() -> Number {
    const std::string_view name = op.name;
    if (name.starts_with("gpu.") || name == "memref.dim" || name == "arith.extui" || name == "math.absi") return 0;
    if (name == "arith.index_cast" || name == "arith.extsi") return in(0);
    if (name == "arith.maxsi") return std::max(in(0), in(1));
    if (name == "arith.minsi") return std::min(in(0), in(1));
    if (name == "arith.select") return std::min(in(1), in(2));
    if (name == kIf)
      return std::min(of(op.regions[0].yields[node->position]), of(op.regions[1].yields[node->position]));
    if (name == "arith.andi" || name == "arith.remui") return zero_if(in(0) >= 0 || in(1) >= 0);
    if (name == "arith.remsi" || name == "arith.shrsi" || name == "arith.divui") return zero_if(in(0) >= 0);
    if (name == "arith.divsi" || name == "arith.ori" || name == "arith.xori") return zero_if(in(0) >= 0 && in(1) >= 0);
    // The rest holds only where overflow is undefined in Warp's C++.
    if (!node->type.is_signed() || node->type.bits() < 32) return kUnbounded;
    if (name == "arith.addi") return in(0) + in(1);
    if (name == "arith.muli") return zero_if(in(0) >= 0 && in(1) >= 0);
    if (name == "arith.subi" && !op.operands[1]->constant.empty()) return in(0) - op.operands[1]->constant[0];
    return kUnbounded;
  };
  return std::max(bound, derived());
}

}  // namespace kgen::mlir
