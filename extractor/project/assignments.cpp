#include "extractor/project/assignments.h"

#include <fmt/core.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace kgen::project {
namespace {

bool has_value(const Node& node) {
  return node.is(Kind::Assign) || node.is(Kind::Expression) || (node.is(Kind::Annotated) && node.children.size() > 1);
}

std::vector<const Node*> nodes_of(const Node& statement) {
  std::vector<const Node*> nodes;
  syntax::walk(statement, [&](const Node& node) { nodes.push_back(&node); });
  return nodes;
}

}  // namespace

NodeSet Assignments::absent_from(const Node& statement) const {
  const Node* value = statement.children.back();
  return fields_.contains(&statement) ? NodeSet{value} : reads_.absent_from(*value);
}

NodeSet Assignments::add(const Node& node) {
  if (!has_value(node)) return {};
  const auto twin = twins_.find(&node);
  if (twin == twins_.end()) {
    statements_.push_back(&node);
    return absent_from(node);
  }
  const NodeSet lost = absent_from(*twin->second);
  const std::vector<const Node*> own = nodes_of(node);
  const std::vector<const Node*> written = nodes_of(*twin->second);
  NodeSet absent;
  for (std::size_t index = 0; index < own.size(); ++index) {
    if (lost.contains(written[index])) absent.insert(own[index]);
  }
  return absent;
}

bool Assignments::loses_name(const Node& statement) const {
  bool found = false;
  for (const Node* target : syntax::targets_of(statement)) {
    syntax::for_each_bound_name(
        *target, [&](const Node& name) { found |= &name != target && !needed_.contains({&statement, name.text}); });
  }
  return found;
}

std::string Assignments::spell_target(const Node& statement, const Node& target, const Edits& edits,
                                      const std::string& spare) {
  if (!target.is(Kind::Tuple) && !target.is(Kind::List)) return edits.apply(target.source);
  std::vector<std::string> items;
  for (const Node* item : target.children) {
    const bool is_unread = item->is(Kind::Name) && !needed_.contains({&statement, item->text});
    const std::string text = is_unread ? reads_.unread_target(spare) : spell_target(statement, *item, edits, spare);
    items.push_back(item->is(Kind::Tuple) || item->is(Kind::List) ? fmt::format("({})", text) : text);
  }
  return fmt::format("{}{}", fmt::join(items, ", "), items.size() == 1 ? "," : "");
}

void Assignments::respell(Selection& selection, const std::function<bool(std::string_view)>& is_taken) {
  std::string spare = "_";
  while (is_taken(spare) || std::ranges::any_of(needed_, [&](const auto& need) { return need.second == spare; }))
    spare += '_';
  const Edits& edits = selection.edits;
  for (const Node* statement : statements_) {
    if (absent_from(*statement).empty() && !loses_name(*statement)) continue;
    std::string& text = selection.respelled[statement];
    if (fields_.contains(statement)) {
      text = fmt::format("{}: {}", (*statement)[0].source, edits.apply(statement->annotation->source));
      continue;
    }
    for (const Node* target : syntax::targets_of(*statement))
      text += spell_target(*statement, *target, edits, spare) + " = ";
    text += reads_.spell(*statement->children.back(), edits);
  }
}

}  // namespace kgen::project
