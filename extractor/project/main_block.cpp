#include "extractor/project/main_block.h"

#include <algorithm>
#include <unordered_set>

#include "extractor/project/trace.h"

namespace kgen::project {
namespace {

bool reads_command_line(const Scope& module, const Binding& binding, std::unordered_set<const Node*>& seen) {
  const Node& statement = *binding.statement;
  if (!statement.is(Kind::Assign) || !is_in_main_block(binding.guard) || !seen.insert(&statement).second) return false;
  bool found = false;
  syntax::walk(*statement.children.back(), [&](const Node& node) {
    found |= node.is(Kind::Attribute) &&
             (node.text == "parse_args" || node.text == "parse_known_args" || node.source == "sys.argv");
    const auto bound =
        node.is(Kind::Name) && seen.size() < 200 ? module.bindings.find(node.text) : module.bindings.end();
    if (bound == module.bindings.end()) return;
    found |= std::ranges::any_of(bound->second, [&](const Binding& earlier) {
      return earlier.line() < binding.line() && reads_command_line(module, earlier, seen);
    });
  });
  return found;
}

}  // namespace

bool is_in_main_block(const Guard* guard) {
  for (; guard != nullptr; guard = guard->outer) {
    if (!guard->statement->is(Kind::If) || guard->is_else) continue;
    const Node& test = (*guard->statement)[0];
    if (test.is(Kind::Compare) && test[0].is_name("__name__") && test[1].op == syntax::Operator::Equal &&
        key_of(test[1][0]).text == "__main__") {
      return true;
    }
  }
  return false;
}

bool is_from_command_line(const Scope& module, const Binding& binding) {
  std::unordered_set<const Node*> seen;
  return reads_command_line(module, binding, seen);
}

}  // namespace kgen::project
