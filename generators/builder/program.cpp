#include "generators/builder/program.h"

#include <algorithm>

#include "support/ranges.h"

namespace kgen::gen {

NodeId Program::add(Node node, std::span<const NodeId> operands) {
  node.first_operand = static_cast<int>(operand_list.size());
  node.operand_count = static_cast<int>(operands.size());
  for (const NodeId operand : operands) grow(operand_list, operand);
  return grow(nodes, std::move(node));
}

NodeId Program::add_read(VariableId variable) {
  return add({.kind = NodeKind::Variable, .type = variables[variable].type, .variable = variable});
}

NodeId Program::add_reads(std::span<const VariableId> several) {
  const std::vector<NodeId> reads = transformed(several, [&](VariableId each) { return add_read(each); });
  return reads.size() == 1 ? reads[0] : add({.kind = NodeKind::Tuple}, reads);
}

bool Program::same(NodeId a, NodeId b) const {
  const Node& left = nodes[a];
  const Node& right = nodes[b];
  if (left.kind != right.kind || left.operation != right.operation || left.variable != right.variable ||
      left.number != right.number || left.pattern != right.pattern) {
    return false;
  }
  if (gen::has_effect(left) || left.type != right.type) return false;
  return std::ranges::equal(operands(a), operands(b), [&](NodeId x, NodeId y) { return same(x, y); });
}

bool Program::has_effect(NodeId node) const {
  bool found = false;
  walk(node, [&](NodeId part) { found |= gen::has_effect(nodes[part]); });
  return found;
}

bool Program::has_variable(NodeId node) const {
  bool found = false;
  walk(node, [&](NodeId part) { found |= nodes[part].variable != kNone; });
  return found;
}

bool Program::is_pure(const Statement& statement) const {
  const bool computes = statement.kind == StatementKind::Assign
                            ? !is_store(statement)
                            : statement.kind >= StatementKind::If && statement.kind <= StatementKind::While;
  return computes && (statement.value == kNone || !has_effect(statement.value));
}

bool Program::reads(const Body& body, VariableId variable) const {
  bool found = false;
  for (const Statement& statement : body)
    walk_reads(statement, [&](NodeId node) { found |= nodes[node].variable == variable; });
  return found;
}

void insert_above(Body& body, std::size_t at, Statement statement) {
  statement.depth = body[at].depth;
  std::swap(statement.comment, body[at].comment);
  std::swap(statement.starts_paragraph, body[at].starts_paragraph);
  body.insert(body.begin() + static_cast<std::ptrdiff_t>(at), statement);
}

std::size_t block_end(const Body& body, std::size_t header) {
  std::size_t end = header + 1;
  while (end < body.size() && body[end].depth > body[header].depth) ++end;
  return end;
}

}  // namespace kgen::gen
