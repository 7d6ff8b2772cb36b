// Dead code elimination. The converter merges and carries every variable, and leaves it to this pass to find the few
// that matter.

#include <algorithm>

#include "extractor/mlir/refusals.h"
#include "extractor/mlir/ssa/graph.h"

namespace kgen::mlir {
namespace {

class Marker {
 public:
  void run(Function& function) {
    for (Node& node : function.nodes) node.live = false;
    for (Op& op : function.ops) op.live = false;
    for (Op& op : function.ops) {
      if (op.effect == Effect::Writes) keep(&op);
    }
    keep(function.body.yields);
    while (!pending_.empty()) {
      const Node* node = pending_.back();
      pending_.pop_back();
      if (node->op != nullptr) keep_sources(*node);
    }
  }

 private:
  void keep(Node* node) {
    if (node == nullptr) throw Refusal(reason::kMlirUnsupportedFeature, "an array variable has no value on some path");
    node = resolved(node);
    if (!std::exchange(node->live, true)) pending_.push_back(node);
  }

  void keep(const std::vector<Node*>& nodes) {
    for (Node* node : nodes) keep(node);
  }

  void keep(Op* op) {
    for (; op != nullptr && !std::exchange(op->live, true); op = op->home->parent) keep(op->operands);
  }

  // What MLIR ties together by position lives or dies together.
  void keep_sources(const Node& node) {
    Op& op = *node.op;
    keep(&op);
    const int at = node.position;
    const auto& [first, second] = op.regions;
    if (op.name == kIf) {
      keep({first.yields[at], second.yields[at]});
    } else if (op.name == kFor && at >= 0) {
      keep({op.initial[at], first.arguments[at], first.yields[at], op.results[at]});
    } else if (op.name == kWhile && node.region == &first) {
      keep({op.initial[at], second.yields[at]});
    } else if (op.name == kWhile) {
      keep({first.yields[at], second.arguments[at], op.results[at]});
    }
  }

  std::vector<const Node*> pending_;
};

bool is_empty(const Region& region) { return std::ranges::none_of(region.ops, &Op::live); }

}  // namespace

void mark_live(Function& function) {
  Marker().run(function);
  // `if c: return` leaves an empty branch, with the rest of the function under `else`. Test for the opposite instead.
  bool changed = false;
  for (Op& op : function.ops) {
    if (!op.live || op.name != kIf || !is_empty(op.regions[0]) || is_empty(op.regions[1])) continue;
    std::swap(op.operands[0], op.initial[0]);
    std::swap(op.regions[0].ops, op.regions[1].ops);
    std::swap(op.regions[0].yields, op.regions[1].yields);
    changed = true;
  }
  if (changed) Marker().run(function);
}

}  // namespace kgen::mlir
