#include "generators/text/loads.h"

#include <algorithm>

#include "generators/text/usage.h"

namespace kgen::gen {
namespace {

bool is_plain(const Program& program, NodeId node) {
  return program.nodes[node].kind == NodeKind::Load && !program.variables[program.nodes[node].variable].written;
}

// Those that run whenever the expression does, inner ones first.
void find_sure_loads(const Program& program, NodeId node, std::vector<NodeId>& loads) {
  const Node& info = program.nodes[node];
  const bool is_lazy =
      info.kind == NodeKind::Choice || (info.operation && info.operation->precedence <= Precedence::And);
  for (const NodeId operand : program.operands(node).first(is_lazy ? 1 : info.operand_count))
    find_sure_loads(program, operand, loads);
  if (is_plain(program, node)) loads.push_back(node);
}

void name_loads(Program& program, double rate, RandomStream& random) {
  Body& kernel = program.kernel();
  for (std::size_t at = 1; at < kernel.size(); ++at) {
    const Statement user = kernel[at];
    if (user.kind > StatementKind::If || user.kind == StatementKind::Assert || program.has_effect(user.value) ||
        program.nodes[user.value].kind == NodeKind::Tuple)
      continue;
    std::vector<NodeId> loads;
    if (user.target != kNone) find_sure_loads(program, user.target, loads);
    find_sure_loads(program, user.value, loads);
    for (const NodeId load : loads) {
      const bool is_named = load == user.value && assigned_variable(program, user) != kNone;
      if (is_named || !is_plain(program, load) || !random.chance(rate)) continue;
      const NodeId value = grow(program.nodes, program.nodes[load]);
      const VariableId local =
          grow(program.variables, {.type = program.nodes[load].type, .source = program.nodes[load].variable});
      const NodeId target = program.add_read(local);
      program.walk_reads(user, [&](NodeId node) {
        if (program.same(node, value)) program.nodes[node] = program.nodes[target];
      });
      insert_above(kernel, at++, {.kind = StatementKind::Assign, .target = target, .value = value});
    }
  }
}

// The first array that is read in one row only.
void view_row(Program& program) {
  Body& kernel = program.kernel();
  const std::vector<Usage> usage = find_usage(program, kernel);
  for (VariableId array = 0; array < std::ssize(usage); ++array) {
    const Variable info = program.variables[array];
    if (info.rank != 2 || info.written) continue;
    std::vector<NodeId> loads;
    for (const Statement& statement : kernel) {
      program.walk_reads(statement, [&](NodeId node) {
        if (program.nodes[node].variable == array) loads.push_back(node);
      });
    }
    if (!std::ranges::all_of(loads, [&](NodeId node) { return is_plain(program, node); })) continue;
    const NodeId first = program.operands(loads[0])[0];
    const VariableId index = program.nodes[first].kind == NodeKind::Variable ? program.nodes[first].variable : kNone;
    const Statement user = kernel[usage[array].first];
    const auto is_in_row = [&](NodeId node) { return program.same(program.operands(node)[0], first); };
    if (index == kNone || usage[index].writes > 1 || !std::ranges::all_of(loads, is_in_row) ||
        user.kind != StatementKind::Assign || depth_of_block(kernel, usage[array], usage[array].last) < user.depth ||
        program.nodes[user.value].kind == NodeKind::Choice)
      continue;
    const VariableId row = grow(program.variables, {.type = info.type, .names = "row", .source = array});
    for (const NodeId node : loads) {
      Node& load = program.nodes[node];
      if (load.variable != array) continue;
      load.variable = row;
      ++load.first_operand;
      load.operand_count = 1;
    }
    const NodeId view = program.add({.kind = NodeKind::View, .variable = array}, std::array{first});
    return insert_above(kernel, usage[array].first,
                        {.kind = StatementKind::Assign, .target = program.add_read(row), .value = view});
  }
}

}  // namespace

bool is_plain_load(const Program& program, const Statement& statement) {
  return assigned_variable(program, statement) != kNone && is_plain(program, statement.value) &&
         !program.has_effect(statement.value);
}

void hoist_loads(Program& program, int begin, int end, const Weights& weights, RandomStream& random) {
  Body& kernel = program.kernel();
  const std::vector<Usage> usage = find_usage(program, kernel);
  for (int at = begin + 1; at < end; ++at) {
    Statement& load = kernel[at];
    if (!is_plain_load(program, load) || !load.comment.empty() || usage[assigned_variable(program, load)].writes > 1)
      continue;
    const auto can_pass = [&](const Statement& other) {
      bool is_free =
          other.depth == load.depth && other.kind == StatementKind::Assign && !program.has_effect(other.value) &&
          (!is_plain_load(program, other) || (other.comment.empty() && random.chance(weights.load_overtakes)));
      program.walk(other.target, [&](NodeId set) {
        const VariableId variable = program.nodes[set].variable;
        const bool is_set = variable != kNone && (program.nodes[other.target].kind == NodeKind::Tuple ||
                                                  variable == program.root_of(other.target));
        program.walk(load.value, [&](NodeId read) { is_free &= !is_set || program.nodes[read].variable != variable; });
      });
      return is_free;
    };
    int place = at;
    while (place > begin && can_pass(kernel[place - 1])) --place;
    if (place == at) continue;
    kernel[at + 1].starts_paragraph |= std::exchange(load.starts_paragraph, false);
    std::rotate(kernel.begin() + place, kernel.begin() + at, kernel.begin() + at + 1);
  }
}

void arrange_loads(Program& program, const Weights& weights, RandomStream& random) {
  if (weights.name_load > 0) name_loads(program, weights.name_load, random);
  if (random.chance(weights.loads_first))
    hoist_loads(program, 1, static_cast<int>(program.kernel().size()), weights, random);
  if (program.groups.empty() && random.chance(weights.row_view)) view_row(program);
}

}  // namespace kgen::gen
