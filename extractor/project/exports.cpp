// Reads a module's __all__.

#include <algorithm>

#include "extractor/project/resolver.h"

namespace kgen::project {
namespace {

Certainty lists(const Node& value, std::string_view name) {
  if (value.is(Kind::Starred)) return lists(value[0], name);
  if (value.is(Kind::String) && key_of(value).exact) return key_of(value).text == name ? Certainty::Yes : Certainty::No;
  const bool joins = value.is(Kind::Binary) && value.op == syntax::Operator::Add;
  if (!joins && !value.is(Kind::List) && !value.is(Kind::Tuple)) return Certainty::Maybe;
  Certainty found = Certainty::No;
  for (const Node* part : value.children) found = std::max(found, lists(*part, name));
  return found;
}

// Whether __all__ holds the name after a statement that mentions __all__.
Certainty exported_after(const Node& statement, std::string_view name, Certainty before) {
  const syntax::Nodes targets = syntax::targets_of(statement);
  if (!statement.is(Kind::For) && targets.size() == 1 && targets[0]->is_name("__all__")) {
    if (statement.children.size() == 1) return before;
    const Certainty listed = lists(statement[1], name);
    if (!statement.is(Kind::Augmented)) return listed;
    return statement.op == syntax::Operator::Add ? std::max(before, listed) : Certainty::Maybe;
  }
  if (!statement.is(Kind::Expression) || !statement[0].is(Kind::Call) || statement[0].children.size() != 2)
    return Certainty::Maybe;
  const Node& method = statement[0][0];
  if (!method.is(Kind::Attribute) || !method[0].is_name("__all__")) return Certainty::Maybe;
  const Certainty listed = lists(statement[0][1], name);
  if (method.text == "append" || method.text == "extend") return std::max(before, listed);
  // After remove() it may still be there, if it was listed twice.
  return method.text == "remove" && listed == Certainty::No ? before : Certainty::Maybe;
}

}  // namespace

Certainty is_exported(Resolver& resolver, PythonModule& module, std::string_view name) {
  Certainty exported = name.starts_with('_') ? Certainty::No : Certainty::Yes;
  if (resolver.changes().find_exactly(module.scope(), "__all__") != nullptr) return Certainty::Maybe;
  const auto bound = module.scope().bindings.find("__all__");
  if (bound == module.scope().bindings.end()) return exported;
  if (std::ranges::any_of(bound->second, [](const Binding& binding) { return binding.alias != nullptr; }))
    return Certainty::Maybe;
  for (const Placed& placed : module.statements) {
    bool mentions = false;
    walk_header(*placed.node, [&](const Node& node) { mentions |= node.is_name("__all__"); });
    if (!mentions) continue;
    const bool only_reads = placed.node->is(Kind::Return) || placed.node->is(Kind::If);
    if (only_reads) continue;
    if (placed.scope->owner != nullptr) return Certainty::Maybe;
    const Certainty runs = resolver.runs(placed.guard);
    const Certainty next = runs == Certainty::No ? exported : exported_after(*placed.node, name, exported);
    exported = runs == Certainty::Yes || next == exported ? next : Certainty::Maybe;
  }
  return exported;
}

}  // namespace kgen::project
