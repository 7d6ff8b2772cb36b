#include "extractor/project/overloads.h"

#include <algorithm>
#include <iterator>
#include <set>

#include "extractor/project/free_names.h"
#include "extractor/project/trace.h"

namespace kgen::project {
namespace {

using NamedTypes = std::vector<std::pair<std::string, const Node*>>;
using Round = std::vector<LoopValue>;

constexpr std::size_t kMaxForms = 256;  // From one call of wp.overload.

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

// The tuple or list that is written out here, or in the only assignment to this name.
std::optional<Placed> written_sequence(Scope& start, const Node& node) {
  if (is_plain_sequence(node)) return Placed{&node, &start};
  for (Scope* scope = &start; scope != nullptr && node.is(Kind::Name); scope = scope->parent) {
    const auto bound = scope->bindings.find(node.text);
    if (bound == scope->bindings.end()) continue;
    const Node& statement = *bound->second[0].statement;
    const bool is_assigned = statement.is(Kind::Assign) || statement.is(Kind::Annotated);
    if (bound->second.size() > 1 || !is_assigned || !statement[0].is_name(node.text)) break;
    if (is_plain_sequence(*statement.children.back())) return Placed{statement.children.back(), scope};
    break;
  }
  return std::nullopt;
}

void unpack(const Node& target, const Node& value, Scope& scope, Round& round) {
  if (target.is(Kind::Name)) round.push_back({target.text, &value, &scope});
  if (!is_plain_sequence(target) || !is_plain_sequence(value) || target.children.size() != value.children.size())
    return;
  for (std::size_t index = 0; index < target.children.size(); ++index)
    unpack(target[index], value[index], scope, round);
}

// Empty unless the loop is over sequences that are written out, alone or in zip().
std::vector<Round> rounds_of(const Node& loop, Scope& scope) {
  const bool zips = loop[1].is(Kind::Call) && loop[1][0].is_name("zip") && is_plain_sequence(loop[0]);
  const syntax::Nodes targets = zips ? loop[0].children : loop.children.first(1);
  const syntax::Nodes sequences = zips ? loop[1].children.subspan(1) : loop.children.last(1);
  std::vector<Round> rounds;
  for (std::size_t index = 0; index < targets.size() && index < sequences.size(); ++index) {
    const std::optional<Placed> sequence = written_sequence(scope, *sequences[index]);
    if (!sequence) return {};
    const syntax::Nodes items = sequence->node->children;
    rounds.resize(index == 0 ? items.size() : std::min(rounds.size(), items.size()));
    for (std::size_t round = 0; round < rounds.size(); ++round)
      unpack(*targets[index], *items[round], *sequence->scope, rounds[round]);
  }
  return rounds;
}

// Gives each form the values of each round, for those of the loop's variables that are `open`.
void expand(const Node& loop, Scope& scope, std::set<std::string_view>& open, std::vector<KernelOverload>& forms) {
  std::set<std::string_view> used;
  syntax::for_each_bound_name(loop[0], [&](const Node& name) {
    if (open.erase(name.text) != 0) used.insert(name.text);
  });
  const std::vector<Round> rounds = used.empty() ? std::vector<Round>() : rounds_of(loop, scope);
  if (rounds.empty() || rounds.size() * forms.size() > kMaxForms) return;
  std::vector<KernelOverload> expanded;
  for (const Round& round : rounds) {
    for (const KernelOverload& form : forms) {
      std::ranges::copy_if(round, std::back_inserter(expanded.emplace_back(form).loop_values),
                           [&](const LoopValue& it) { return used.contains(it.variable); });
    }
  }
  forms = std::move(expanded);
}

// The loops of comprehensions and statements that hold the node, innermost first.
std::vector<const Node*> loops_around(const Placed& placed, const Node& inner) {
  std::vector<const Node*> loops;
  walk_header(*placed.node, [&](const Node& node) {
    const bool holds = node.source.begin() <= inner.source.begin() && inner.source.end() <= node.source.end();
    if (!node.is(Kind::Unsupported) || !holds) return;
    for (const Node* clause : node.children) {
      if (clause->is(Kind::For)) loops.insert(loops.begin(), clause);
    }
  });
  for (const Guard* guard = placed.guard; guard != nullptr; guard = guard->outer) {
    if (guard->statement->is(Kind::For) && !guard->is_else) loops.push_back(guard->statement);
  }
  return loops;
}

void add(const Placed& placed, const Node& at, const Node& kernel, const NamedTypes& types,
         std::vector<KernelOverload>& found) {
  KernelOverload overload{placed.scope};
  for (const auto& [name, type] : types) {
    const auto parameter = std::ranges::find(kernel.children, name, &Node::text);
    if (parameter == kernel.children.end() || type == nullptr || (*parameter)->annotation == nullptr) return;
    overload.types.emplace_back((*parameter)->annotation, type);
  }
  if (types.empty()) return;
  std::set<std::string_view> open;
  for (const auto& [name, type] : types) {
    for (const FreeName& used : free_names(*type)) open.insert(used.path[0]);
  }
  std::vector forms = {overload};
  for (const Node* loop : loops_around(placed, at)) expand(*loop, *placed.scope, open, forms);
  found.insert(found.end(), forms.begin(), forms.end());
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
        add(placed, statement, *kernel, types, found[kernel]);
    }
    walk_header(statement, [&](const Node& call) {
      if (!call.is(Kind::Call) || call.children.size() != 3 || !is_overload(modules, scope, call[0])) return;
      if (const Node* kernel = only_kernel(trace(modules, scope, call[1])))
        add(placed, call, *kernel, types_in(call[2].is(Kind::Keyword) ? call[2][0] : call[2], *kernel), found[kernel]);
    });
  }
  return found;
}

}  // namespace kgen::project
