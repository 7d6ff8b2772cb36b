#include "tensor/fuse/schedule.h"

#include <algorithm>

#include "tensor/fuse/variables.h"

namespace kgen::tensor {
namespace {

constexpr std::int64_t kShortestTiledSum = 16;

bool is_fold(const Node& node) { return node.is(Primitive::Reduce) || node.is(Primitive::Scan); }

Indices folded_extents(const Graph& graph, const Node& fold) {
  Indices extents;
  for (const int axis : fold.axes) extents.push_back(graph[fold.operands[0]].shape[axis]);
  return extents;
}

bool is_window(const Graph& graph, const Node& fold) {
  return product_of(folded_extents(graph, fold)).constant().has_value();
}

// Neighbouring threads that share it then read neighbouring elements.
bool runs_along_rows(const Graph& graph, const Node& fold) {
  const Shape& shape = graph[fold.operands[0]].shape;
  const int last = fold.axes.back();
  return !shape[last].constant() && product_of(std::span(shape).subspan(last + 1)) == 1;
}

// Overlapping windows would compute each value of the inner fold several times.
bool repeats(const Graph& graph, const Node& outer, const Node& inner) {
  return graph.nominal_count(graph[outer.operands[0]]) > 2 * graph.nominal_count(inner);
}

// Whether each axis has a variable of its own, with that axis's extent.
bool is_plain(const Graph& graph, const Use& use) {
  for (std::size_t axis = 0; axis < use.at.size(); ++axis) {
    const Atom* atom = use.at[axis].atom();
    const Index& extent = graph[use.node].shape[axis];
    if (extent != 1 && (atom == nullptr || atom->kind != Atom::Kind::Variable || atom->left != extent)) return false;
  }
  return variables_in(use.at).size() == without(graph[use.node].shape, {1}).size();
}

void collect_leaves(const Plan& plan, const Use& use, bool is_root, std::vector<Use>& seen, std::vector<Use>& leaves) {
  if (std::ranges::count(seen, use) > 0) return;
  seen.push_back(use);
  const Node& node = plan.graph[use.node];
  if (node.is(Primitive::Input) || is_fold(node) || (plan.stored.contains(use.node) && !is_root))
    return leaves.push_back(use);
  for (std::size_t which = 0; which < node.operands.size(); ++which) {
    const NodeId operand = node.operands[which];
    const bool is_viewed = which == 0 && !node.is(Primitive::Map);
    Indices at = is_viewed ? substituted(node.at, use.at) : broadcast_position(plan.graph[operand].shape, use.at);
    if (is_viewed && node.is(Primitive::Gather)) at[node.axes[0]] = Index::variable("?" + std::to_string(use.node));
    collect_leaves(plan, {operand, std::move(at)}, false, seen, leaves);
  }
}

std::vector<Use> leaves_of(const Plan& plan, const Root& root) {
  if (root.sink == Sink::Store) return leaves_of(plan, {root.node, root.at}, true);
  std::vector<Use> leaves;
  for (const NodeId operand : plan.graph[root.node].operands)
    std::ranges::copy(leaves_of(plan, {operand, broadcast_position(plan.graph[operand].shape, root.at)}),
                      std::back_inserter(leaves));
  return leaves;
}

bool is_computed(const Plan& plan, const Use& leaf, const Root& root) {
  return is_fold(plan.graph[leaf.node]) && (!plan.stored.contains(leaf.node) || leaf.node == root.node);
}

// Checks that a kernel can compute each fold where it is used, and fills in which those are.
class Fitter {
 public:
  Fitter(const Plan& plan, const Policy& policy, Schedule& schedule)
      : plan_(plan),
        policy_(policy),
        schedule_(schedule),
        kernel_(schedule.kernel),
        outer_(variables_in(kernel_.outer)) {}

  void fit() {
    for (const Root& root : kernel_.roots) fit(leaves_of(plan_, root), root, variables_in(root.variables), root.node);
    std::ranges::sort(kernel_.shared, {}, &Use::node);
    std::ranges::sort(kernel_.scans, {}, &Use::node);
  }

 private:
  void fit(const std::vector<Use>& leaves, const Root& root, const Names& scope, NodeId within) {
    for (const Use& leaf : leaves) {
      if (!is_computed(plan_, leaf, root)) {
        kernel_.loads.insert(leaf.node);
      } else if (!place(leaf, root, scope, within)) {
        schedule_.conflicts.push_back({leaf.node, within});
      }
    }
  }

  bool place(const Use& use, const Root& root, const Names& scope, NodeId within) {
    const Node& fold = plan_.graph[use.node];
    const Names variables = variables_in(use.at);
    const bool plain = is_plain(plan_.graph, use);
    const bool is_outermost = within == root.node || plan_.graph[within].is(Primitive::Scan);
    if (kernel_.product || (policy_.fuses && is_matrix_product(plan_, use.node))) {
      if (use != kernel_.product || !is_outermost) return false;
    } else if (fold.is(Primitive::Scan)) {
      if (!plain || !is_outermost || variables != scope ||
          without(root.variables, kernel_.outer) != Indices{use.at[fold.axes[0]]})
        return false;
      if (std::ranges::count(kernel_.scans, use) == 0) kernel_.scans.push_back(use);
    } else if (plain && variables == outer_) {
      if (std::ranges::count(kernel_.shared, use) > 0) return true;
      kernel_.shared.push_back(use);
    } else if (!is_window(plan_.graph, fold) || !std::ranges::includes(variables, scope) ||
               kernel_.folds.contains(use.node) ||
               (is_fold(plan_.graph[within]) && repeats(plan_.graph, plan_.graph[within], fold))) {
      return false;
    }
    kernel_.folds.insert(use.node);
    Names inner = fold.is(Primitive::Scan) ? scope : variables;
    const Indices at = fold.is(Primitive::Scan) ? use.at : position_within(plan_.graph, fold, use.at, inner);
    fit(leaves_of(plan_, {fold.operands[0], at}), root, inner, use.node);
    return true;
  }

  const Plan& plan_;
  const Policy& policy_;
  Schedule& schedule_;
  Kernel& kernel_;
  Names outer_;
};

// Where a fold is read at `c / 4`, the loop over c becomes one over groups and one within a group.
bool split_a_variable(Root& root, const Use& use, Names& taken) {
  std::optional<Atom> quotient;
  for (const Index& index : use.at) {
    index.for_each_atom([&](const Atom& atom) {
      if (atom.kind == Atom::Kind::Quotient && std::ranges::count(root.variables, atom.left) > 0 &&
          divides(atom.right, atom.left.atom()->left))
        quotient = atom;
    });
  }
  if (!quotient) return false;
  const Atom& whole = *quotient->left.atom();
  taken.erase(whole.key);
  const Shape extents = {whole.left / quotient->right, quotient->right};
  const Indices parts = new_position(extents, taken);
  for (Index& index : root.at) {
    index = index.substituted([&](const Atom& atom) {
      return atom.key == whole.key ? std::optional(offset_of(parts, extents)) : std::nullopt;
    });
  }
  root.variables.insert(root.variables.erase(std::ranges::find(root.variables, quotient->left)), parts.begin(),
                        parts.end());
  return true;
}

// The last fold that the root uses directly.
std::optional<Use> lead_of(const Plan& plan, Root& root, Names& taken) {
  std::vector<Use> folds = leaves_of(plan, root);
  std::erase_if(folds, [&](const Use& leaf) { return !is_computed(plan, leaf, root); });
  if (folds.empty()) return std::nullopt;
  const Use lead = std::ranges::max(folds, {}, &Use::node);
  return split_a_variable(root, lead, taken) ? lead_of(plan, root, taken) : lead;
}

Team team_for(const Plan& plan, const Policy& policy, const Kernel& kernel) {
  if (kernel.product) return Team::Tile;
  Team team = Team::Thread;
  for (const NodeId id : policy.fuses ? kernel.folds : std::set<NodeId>()) {
    const Node& fold = plan.graph[id];
    if (is_window(plan.graph, fold)) continue;
    if (kernel.outer.empty()) return Team::Block;
    if (runs_along_rows(plan.graph, fold)) team = std::max(team, fold.axes.size() > 1 ? Team::Block : policy.row_team);
  }
  return team;
}

}  // namespace

std::vector<Use> leaves_of(const Plan& plan, const Use& value, bool is_root) {
  std::vector<Use> seen;
  std::vector<Use> leaves;
  collect_leaves(plan, value, is_root, seen, leaves);
  return leaves;
}

Sink sink_of(const Graph& graph, NodeId id) {
  const Node& node = graph[id];
  if (node.is(Primitive::Scatter)) return Sink::Scatter;
  const bool is_sum = node.is(Primitive::Reduce) && (node.op == Op::Add || node.op == Op::Mean);
  return is_sum && product_of(node.shape) == 1 && !is_window(graph, node) ? Sink::Total : Sink::Store;
}

bool is_matrix_product(const Plan& plan, NodeId id) {
  const Node& sum = plan.graph[id];
  if (!sum.is(Primitive::Reduce) || sum.op != Op::Add || !is_float(sum.type)) return false;
  const Node& product = plan.graph[sum.operands[0]];
  if (!product.is_map(Op::Mul) || plan.stored.contains(sum.operands[0])) return false;
  const auto is_reused = [&](NodeId factor) {
    const Indices kept = broadcast_position(plan.graph[factor].shape, sum.shape);
    return !(product_of(sum.shape) / product_of(without(kept, {0}))).constant();
  };
  return std::ranges::all_of(product.operands, is_reused) &&
         product_of(folded_extents(plan.graph, sum)).constant().value_or(kShortestTiledSum) >= kShortestTiledSum;
}

Schedule schedule_for(const Plan& plan, const Policy& policy, NodeId id) {
  const Graph& graph = plan.graph;
  Names taken = plan.names;
  Root root{id, sink_of(graph, id)};
  root.at = new_position(graph[root.sink == Sink::Store ? id : graph[id].operands[0]].shape, taken);
  root.variables = variables_of(root.at);
  const std::optional<Use> lead = lead_of(plan, root, taken);
  Schedule schedule{.kernel = {.outer = root.variables, .roots = {root}}};
  if (lead && is_plain(graph, *lead)) {
    const Node& fold = graph[lead->node];
    const Indices inner =
        fold.is(Primitive::Scan) ? Indices{lead->at[fold.axes[0]]} : without(root.variables, lead->at);
    schedule.lead = lead->node;
    if (policy.fuses && is_matrix_product(plan, lead->node)) {
      if (inner.empty()) schedule.kernel.product = lead;
    } else if (fold.is(Primitive::Scan) || inner != root.variables) {
      // One block could reduce everything, but should not then write everything.
      schedule.kernel.outer = without(root.variables, inner);
    }
  }
  Fitter(plan, policy, schedule).fit();
  schedule.kernel.team = team_for(plan, policy, schedule.kernel);
  return schedule;
}

std::optional<Kernel> merged(const Plan& plan, const Policy& policy, const Kernel& first, const Kernel& second) {
  const Kernel& lead =
      first.folds.empty() || (!first.product && second.outer.size() < first.outer.size() && !second.folds.empty())
          ? second
          : first;
  Schedule schedule{.kernel = {.outer = lead.outer, .roots = first.roots, .product = lead.product}};
  std::ranges::copy(second.roots, std::back_inserter(schedule.kernel.roots));
  for (const Root& root : schedule.kernel.roots) {
    const bool has_inner_loops = root.variables.size() > lead.outer.size();
    const bool may_loop =
        lead.team != Team::Tile && !lead.folds.empty() && (!lead.outer.empty() || !lead.scans.empty());
    if (!without(lead.outer, root.variables).empty() || (has_inner_loops && !may_loop)) return std::nullopt;
  }
  Fitter(plan, policy, schedule).fit();
  schedule.kernel.team = team_for(plan, policy, schedule.kernel);
  return schedule.conflicts.empty() ? std::optional(std::move(schedule.kernel)) : std::nullopt;
}

}  // namespace kgen::tensor
