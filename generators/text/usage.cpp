#include "generators/text/usage.h"

#include <algorithm>

namespace kgen::gen {

std::vector<Usage> find_usage(const Program& program, std::span<const Statement> body) {
  std::vector<Usage> usage(program.variables.size());
  for (int at = 0; at < std::ssize(body); ++at) {
    const auto touch = [&](NodeId node) -> Usage& {
      Usage& entry = usage[program.nodes[node].variable];
      if (entry.first == kNone) entry.first = at;
      entry.last = at;
      return entry;
    };
    program.walk_reads(body[at], [&](NodeId node) {
      for (const NodeId operand :
           has_effect(program.nodes[node]) ? program.operands(node) : std::span<const NodeId>()) {
        const Node& info = program.nodes[operand];
        if (info.kind == NodeKind::Variable && program.variables[info.variable].storage == Storage::Local) {
          ++touch(operand).writes;
        }
      }
      if (program.nodes[node].variable == kNone) return;
      Usage& entry = touch(node);
      ++entry.reads;
      entry.last_read = node;
    });
    const NodeId target = body[at].target;
    if (target == kNone) continue;
    const NodeKind kind = program.nodes[target].kind;
    if (kind == NodeKind::Variable) ++touch(target).writes;
    if ((kind == NodeKind::Component || kind == NodeKind::Field) && !program.is_store(body[at]))
      ++touch(program.operands(target)[0]).writes;
    if (kind != NodeKind::Tuple) continue;
    for (const NodeId part : program.operands(target)) ++touch(part).writes;
  }
  return usage;
}

VariableId assigned_variable(const Program& program, const Statement& statement) {
  const bool plain =
      statement.kind == StatementKind::Assign && program.nodes[statement.target].kind == NodeKind::Variable;
  return plain ? program.nodes[statement.target].variable : kNone;
}

int depth_of_block(const Body& body, const Usage& usage, int at) {
  return std::ranges::min(std::span(body).subspan(usage.first, at + 1 - usage.first), {}, &Statement::depth).depth;
}

int node_count(const Program& program, NodeId root) {
  int count = 0;
  program.walk(root, [&](NodeId) { ++count; });
  return count;
}

std::vector<VariableId> find_captures(const Program& program, const Function& helper) {
  const std::vector<Usage> usage = find_usage(program, helper.body);
  std::vector<VariableId> captures;
  for (VariableId variable = 0; variable < std::ssize(usage); ++variable) {
    if (usage[variable].reads > 0 && usage[variable].writes == 0 &&
        program.variables[variable].storage != Storage::Constant &&
        std::ranges::count(helper.parameters, variable) == 0) {
      captures.push_back(variable);
    }
  }
  std::ranges::sort(captures, {}, [&](VariableId variable) {
    const Storage storage = program.variables[variable].storage;
    return std::pair(storage == Storage::Array ? 0 : storage == Storage::Local ? 1 : 2, variable);
  });
  return captures;
}

void pass_captures(Program& program, int function) {
  Function& helper = program.functions[function];
  const std::vector<VariableId> captures = find_captures(program, helper);
  const auto arrays_end = std::ranges::find_if(
      captures, [&](VariableId variable) { return program.variables[variable].storage != Storage::Array; });
  const auto surround = [&](std::vector<int>& list, const auto& convert) {
    for (auto at = captures.begin(); at != captures.end(); ++at) {
      list.insert(at < arrays_end ? list.begin() + (at - captures.begin()) : list.end(), convert(*at));
    }
  };
  surround(helper.parameters, [](VariableId variable) { return variable; });
  const int count = static_cast<int>(program.nodes.size());
  for (NodeId call = 0; call < count; ++call) {
    if (program.nodes[call].kind != NodeKind::HelperCall || program.nodes[call].number != function) continue;
    std::vector<NodeId> arguments(program.operands(call).begin(), program.operands(call).end());
    surround(arguments, [&](VariableId variable) { return program.add_read(variable); });
    const NodeId longer = program.add({.kind = NodeKind::Tuple}, arguments);
    program.nodes[call].first_operand = program.nodes[longer].first_operand;
    program.nodes[call].operand_count = program.nodes[longer].operand_count;
  }
}

}  // namespace kgen::gen
