#include "extractor/project/overloads.h"

#include <algorithm>

#include "extractor/project/trace.h"

namespace kgen::project {
namespace {

using NamedTypes = std::vector<std::pair<std::string, const Node*>>;

bool is_overload(Modules& modules, Scope& scope, const Node& callee) {
  return callee.text == "overload" && std::ranges::any_of(trace(modules, scope, callee), [](const Target& target) {
           return target.is_warp("overload");
         });
}

const Node* only_kernel(const std::vector<Target>& targets) {
  const Node* kernel = nullptr;
  for (const Target& target : targets) {
    if (target.sort != Target::Sort::Definition || !has_decorator(*target.node, "kernel")) continue;
    if (kernel != nullptr && kernel != target.node) return nullptr;
    kernel = target.node;
  }
  return kernel;
}

bool is_plain_sequence(const Node& node) {
  return (node.is(Kind::List) || node.is(Kind::Tuple)) &&
         std::ranges::none_of(node.children, [](const Node* item) { return item->is(Kind::Starred); });
}

// A list has a type for each parameter, and a dictionary for those that it names.
NamedTypes types_in(const Node& given, const Node& kernel) {
  NamedTypes types;
  if (is_plain_sequence(given) && given.children.size() == kernel.children.size()) {
    for (std::size_t index = 0; index < given.children.size(); ++index)
      types.emplace_back(kernel[index].text, &given[index]);
  }
  for (std::size_t index = 0; given.is(Kind::Dict) && index + 1 < given.children.size(); index += 2)
    types.emplace_back(key_of(given[index]).text, &given[index + 1]);
  return types;
}

// The innermost loop around the statement, if it gives one name each item of a list that is written out.
const Node* loop_over_literal(const Placed& placed) {
  for (const Guard* guard = placed.guard; guard != nullptr; guard = guard->outer) {
    const Node& loop = *guard->statement;
    if (loop.is(Kind::For)) return loop[0].is(Kind::Name) && is_plain_sequence(loop[1]) ? &loop : nullptr;
  }
  return nullptr;
}

void add(const Placed& placed, const Node& kernel, const NamedTypes& types, std::vector<KernelOverload>& found) {
  KernelOverload overload{placed.scope};
  for (const auto& [name, type] : types) {
    const auto parameter = std::ranges::find(kernel.children, name, &Node::text);
    if (parameter == kernel.children.end() || type == nullptr || (*parameter)->annotation == nullptr) return;
    overload.types.emplace_back((*parameter)->annotation, type);
  }
  if (types.empty()) return;
  const Node* loop = loop_over_literal(placed);
  if (loop == nullptr) return found.push_back(overload);
  overload.loop_variable = (*loop)[0].text;
  for (const Node* value : (*loop)[1].children) {
    overload.loop_value = value;
    found.push_back(overload);
  }
}

}  // namespace

std::unordered_map<const Node*, std::vector<KernelOverload>> find_overloads(Modules& modules, PythonModule& module) {
  std::unordered_map<const Node*, std::vector<KernelOverload>> found;
  for (const Placed& placed : module.statements) {
    const Node& statement = *placed.node;
    Scope& scope = *placed.scope;
    if (statement.decorators.size() == 1 && is_overload(modules, scope, *statement.decorators[0])) {
      NamedTypes types;
      for (const Node* parameter : statement.children) types.emplace_back(parameter->text, parameter->annotation);
      if (const Node* kernel = only_kernel(trace_name(modules, scope, statement.text)))
        add(placed, *kernel, types, found[kernel]);
    }
    walk_header(statement, [&](const Node& call) {
      if (!call.is(Kind::Call) || call.children.size() != 3 || !is_overload(modules, scope, call[0])) return;
      if (const Node* kernel = only_kernel(trace(modules, scope, call[1])))
        add(placed, *kernel, types_in(call[2].is(Kind::Keyword) ? call[2][0] : call[2], *kernel), found[kernel]);
    });
  }
  return found;
}

}  // namespace kgen::project
