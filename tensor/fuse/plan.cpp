#include "tensor/fuse/plan.h"

#include <algorithm>

#include "tensor/fuse/schedule.h"
#include "tensor/fuse/variables.h"

namespace kgen::tensor {
namespace {

// Keywords, and what the printed kernels use.
const Names kReservedNames = {"auto",  "bool", "default", "double", "float", "half",    "int",
                              "lane",  "long", "max",     "min",    "new",   "short",   "signed",
                              "solve", "this", "void",    "switch", "union", "template"};

// Whether all that the outputs need of `earlier` passes through `later`.
bool covers(const Plan& plan, const std::vector<NodeId>& outputs, NodeId later, NodeId earlier) {
  std::vector<bool> needed(plan.graph.nodes.size());
  for (const NodeId output : outputs) needed[output] = true;
  for (NodeId id = static_cast<NodeId>(needed.size()) - 1; id > earlier; --id) {
    if (!needed[id] || id == later) continue;
    for (const NodeId operand : plan.graph[id].operands) needed[operand] = true;
  }
  return !needed[earlier];
}

// A fold must go to memory. Storing the last result that is made of it takes its epilogue along.
NodeId place_to_cut(const Plan& plan, const std::vector<NodeId>& outputs, Conflict conflict,
                    std::optional<NodeId> lead) {
  const Graph& graph = plan.graph;
  const Node& fold = graph[conflict.fold];
  const std::int64_t largest =
      graph.nominal_count(is_matrix_product(plan, conflict.fold) ? fold : graph[fold.operands[0]]);
  for (NodeId id = conflict.within - 1; id > conflict.fold; --id) {
    const Node& node = graph[id];
    const bool needs_lead = lead && lead != conflict.fold && graph.depends_on(id, *lead);
    if (node.is(Primitive::Map) && (node.is_result || !node.name.empty()) && !plan.stored.contains(id) && !needs_lead &&
        graph.nominal_count(node) <= largest && covers(plan, outputs, id, conflict.fold))
      return id;
  }
  return conflict.fold;
}

// An output gets a node of its own where its buffer could not serve as that of the value.
std::vector<NodeId> add_output_nodes(const Program& program, Plan& plan) {
  std::vector<NodeId> outputs;
  for (const Port& output : program.outputs) {
    NodeId id = plan.graph.storage_of(output.node);
    const Node node = plan.graph[id];
    if (plan.buffers.contains(id) || (node.type == Type::Float16 && sink_of(plan.graph, id) != Sink::Store)) {
      plan.graph.nodes.push_back(
          {.primitive = Primitive::Map, .type = node.type, .shape = node.shape, .operands = {id}, .made_by = "copy"});
      id = static_cast<NodeId>(plan.graph.nodes.size()) - 1;
    }
    plan.buffers[id] = output.name;
    outputs.push_back(id);
  }
  return outputs;
}

// Stores more until each root fits a kernel of its own.
std::vector<Kernel> schedule_roots(Plan& plan, const Policy& policy, const std::vector<NodeId>& outputs) {
  for (;;) {
    std::set<NodeId> roots = plan.stored;
    roots.insert(outputs.begin(), outputs.end());
    std::vector<Kernel> kernels;
    for (const NodeId root : roots) {
      Schedule schedule = schedule_for(plan, policy, root);
      if (!schedule.conflicts.empty()) {
        const auto order = [](const Conflict& conflict) { return std::pair(conflict.within, -conflict.fold); };
        plan.stored.insert(place_to_cut(plan, outputs, std::ranges::min(schedule.conflicts, {}, order), schedule.lead));
        break;
      }
      kernels.push_back(std::move(schedule.kernel));
    }
    if (kernels.size() == roots.size()) return kernels;
  }
}

// A cut is idle once the fold that it was made for is stored earlier.
bool drop_idle_cuts(Plan& plan) {
  std::size_t dropped = 0;
  for (const Kernel& kernel : plan.kernels) {
    if (kernel.folds.empty() && kernel.roots[0].sink == Sink::Store) dropped += plan.stored.erase(kernel.roots[0].node);
  }
  return dropped > 0;
}

bool loads_from(const Kernel& reader, const Kernel& writer, const Plan& plan) {
  return std::ranges::any_of(writer.roots, [&](const Root& root) {
    return plan.stored.contains(root.node) && reader.loads.contains(root.node);
  });
}

// Horizontal fusion: a kernel joins an earlier one that runs over the same positions, if it needs nothing from there
// on.
std::vector<Kernel> merge_kernels(const Plan& plan, const Policy& policy, std::vector<Kernel> kernels) {
  std::vector<Kernel> result;
  for (Kernel& kernel : kernels) {
    std::optional<Kernel> joint;
    for (auto earlier = result.rbegin(); !joint && earlier != result.rend() && !loads_from(kernel, *earlier, plan);
         ++earlier) {
      joint = merged(plan, policy, *earlier, kernel);
      if (joint) *earlier = *joint;
    }
    if (!joint) result.push_back(std::move(kernel));
  }
  return result;
}

std::optional<Conflict> repeated_fold(const std::vector<Kernel>& kernels) {
  std::optional<Conflict> last;
  for (auto one = kernels.begin(); one != kernels.end(); ++one) {
    for (auto other = kernels.begin(); other != one; ++other) {
      for (const NodeId fold : one->folds) {
        if (other->folds.contains(fold) && (!last || fold > last->fold)) last = {fold, one->roots.back().node};
      }
    }
  }
  return last;
}

void name_scratch(Plan& plan) {
  for (const NodeId id : plan.stored) {
    if (plan.buffers.contains(id)) continue;
    const Node& node = plan.graph[id];
    plan.buffers[id] = claim_name(node.name.empty() ? node.made_by + "_out" : node.name, plan.names);
    plan.scratch.push_back(id);
  }
}

}  // namespace

Plan make_plan(const Program& program, const Policy& policy) {
  Plan plan{.graph = program.graph, .names = kReservedNames};
  for (const auto& [parameter, node] : program.parameters()) plan.names.insert(parameter.name);
  for (const DerivedSize& size : plan.graph.derived_sizes) plan.names.insert(size.name);
  for (const Port& input : program.inputs) plan.buffers[input.node] = input.name;
  const std::vector<NodeId> outputs = add_output_nodes(program, plan);
  const std::vector<bool> live = program.live_nodes();
  for (NodeId id = 0; id < std::ssize(live); ++id) {
    const Node& node = plan.graph[id];
    const bool is_operator = !policy.fuses && node.is_result && !node.is(Primitive::Input);
    if (live[id] && (is_operator || sink_of(plan.graph, id) != Sink::Store)) plan.stored.insert(id);
  }
  for (;;) {
    plan.kernels = schedule_roots(plan, policy, outputs);
    if (policy.fuses && drop_idle_cuts(plan)) continue;
    if (policy.fuses) plan.kernels = merge_kernels(plan, policy, std::move(plan.kernels));
    const std::optional<Conflict> repeated = repeated_fold(plan.kernels);
    if (!repeated) break;
    plan.stored.insert(place_to_cut(plan, outputs, *repeated, std::nullopt));
  }
  name_scratch(plan);
  return plan;
}

}  // namespace kgen::tensor
