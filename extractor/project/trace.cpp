#include "extractor/project/trace.h"

#include <algorithm>
#include <set>

#include "extractor/lower/library.h"
#include "support/words.h"

namespace kgen::project {
namespace {

using Action = Step::Action;
using Sort = Target::Sort;

// `node = node.next` in a loop makes paths of any length.
constexpr std::size_t kMaxSteps = 12;
constexpr int kMaxDepth = 400;
constexpr std::size_t kMaxVisits = 5000;

using words::is_one_of;

Steps after(Step first, const Steps& rest) {
  Steps steps{std::move(first)};
  steps.insert(steps.end(), rest.begin(), rest.end());
  return steps;
}

Steps tail(const Steps& steps) { return {steps.begin() + 1, steps.end()}; }

bool writes_first(const Steps& steps) { return steps.size() == 2 && steps[1].writes(); }

// Whether the steps go into an item of a container, which a copy of the container shares.
bool enters_item(const Steps& steps) { return !steps.empty() && steps[0].is(Action::Item) && !writes_first(steps); }

bool is_container(const Node& node) { return node.is(Kind::List) || node.is(Kind::Dict); }

// Whether the steps can change this value itself, rather than one that it is another name for.
bool is_changed_by(const Node& value, const Steps& steps) {
  if (steps.empty() || !steps.back().writes() || steps[0].is(Action::Call)) return false;
  if (value.is(Kind::Call) && value[0].text == "constant" && value.children.size() == 2)
    return is_changed_by(value[1], steps);
  if (value.is(Kind::Conditional)) return is_changed_by(value[1], steps) || is_changed_by(value[2], steps);
  if (value.is(Kind::Logical) || value.is(Kind::Tuple) || is_container(value)) {
    if (!value.is(Kind::Logical) && !enters_item(steps)) return is_container(value);
    return std::ranges::any_of(value.children, [&](const Node* item) {
      return is_changed_by(*item, value.is(Kind::Logical) ? steps : tail(steps));
    });
  }
  return value.is(Kind::Call) && steps.back().is(Action::Write);
}

// The items to take from a value to get what unpacking it into the target gives the name. False if it gives nothing.
bool find_in_target(const Node& target, std::string_view name, Steps& path) {
  if (target.is(Kind::Starred)) return find_in_target(target[0], name, path);
  if (!target.is(Kind::Tuple) && !target.is(Kind::List)) return target.is_name(name);
  const bool counted = std::ranges::none_of(target.children, [](const Node* item) { return item->is(Kind::Starred); });
  for (std::size_t index = 0; index < target.children.size(); ++index) {
    path.push_back(Step::item(counted ? Key{std::to_string(index), true} : Key{}));
    if (find_in_target(target[index], name, path)) return true;
    path.pop_back();
  }
  return false;
}

class Tracer {
 public:
  explicit Tracer(Modules& modules) : modules_(modules) {}

  std::vector<Target> take() { return std::move(targets_); }

  void follow(Scope& scope, const Node& node, const Steps& steps) {
    if (steps.size() > kMaxSteps || depth_ > kMaxDepth) return;
    ++depth_;
    follow_by_kind(scope, node, steps);
    --depth_;
  }

  void follow_name(Scope& start, std::string_view name, const Steps& steps) {
    for (Scope* scope = &start; scope != nullptr; scope = scope->parent) {
      if (scope->is_class() && scope != &start) continue;
      if (const auto loops = scope->comprehension_variables.find(name);
          scope == &start && loops != scope->comprehension_variables.end() && is_new(*scope, "for", name, steps)) {
        for (const Binding& loop : loops->second) follow_assigned(*scope, *loop.statement, name, steps);
      }
      if (const auto outside = scope->declared_outside.find(name); outside != scope->declared_outside.end())
        return follow_slot(*outside->second, name, steps);
      follow_slot(*scope, name, steps);
      if (scope->is_function() && scope->bindings.contains(name)) return;
    }
  }

 private:
  bool is_new(const Scope& scope, std::string_view role, std::string_view name, const Steps& steps) {
    return seen_.size() < kMaxVisits && seen_.emplace(&scope, role, name, steps).second;
  }

  void follow_by_kind(Scope& scope, const Node& node, const Steps& steps) {
    switch (node.kind) {
      case Kind::Name: return follow_name(scope, node.text, steps);
      case Kind::Attribute:
        if (node.text == "f_globals") return follow_dictionary(scope.module->scope(), steps);
        return follow(scope, node[0], after(Step::attribute(node.text), steps));
      case Kind::Subscript:
        if (node[0].text == "modules") follow_named_module(scope, node[1], steps);
        if (node[1].is(Kind::Slice)) return follow_copy(scope, node[0], steps);
        return follow(scope, node[0], after(Step::item(key_of(node[1])), steps));
      case Kind::Call: return follow_call(scope, node, steps);
      case Kind::Starred: return follow(scope, node[0], after(Step::item(), steps));
      case Kind::Keyword: return follow(scope, node[0], steps);
      case Kind::Binary: follow_copy(scope, node[0], steps); return follow_copy(scope, node[1], steps);
      case Kind::Conditional: follow(scope, node[1], steps); return follow(scope, node[2], steps);
      case Kind::Logical:
        for (const Node* operand : node.children) follow(scope, *operand, steps);
        return;
      case Kind::Unsupported:
        if (node.children.size() == 1 && node[0].is(Kind::Assign)) return follow(scope, node[0][1], steps);
        [[fallthrough]];
      case Kind::Tuple:
      case Kind::List:
      case Kind::Dict: return follow_items(scope, node, steps);
      default: return;
    }
  }

  void follow_items(Scope& scope, const Node& container, const Steps& steps) {
    if (!enters_item(steps)) return;
    // Only a tuple is sure to have its items where they were written.
    const bool by_place =
        container.is(Kind::Tuple) && steps[0].key.exact &&
        std::ranges::none_of(container.children, [](const Node* it) { return it->is(Kind::Starred); });
    for (std::size_t index = 0; index < container.children.size(); ++index) {
      if (!by_place || steps[0].key.text == std::to_string(index)) follow(scope, container[index], tail(steps));
    }
  }

  void follow_copy(Scope& scope, const Node& original, const Steps& steps) {
    if (enters_item(steps)) follow(scope, original, after(Step::item(), tail(steps)));
  }

  void follow_call(Scope& scope, const Node& call, const Steps& steps) {
    const Node& callee = call[0];
    const std::string_view name = callee.text;
    const std::size_t count = call.children.size() - 1;
    const auto follow_pairs = [&](const Node& source) {
      if (enters_item(steps)) follow_copy(scope, source, tail(steps));
    };
    if (count == 0 && callee.is_name("globals")) return follow_dictionary(scope.module->scope(), steps);
    if (count == 0 && (callee.is_name("locals") || callee.is_name("vars")))
      return scope.is_function() ? void() : follow_dictionary(scope, steps);
    if (count == 1 && is_one_of(name, {"vars", "type"}))
      follow(scope, call[1], after(Step::attribute(name == "vars" ? "__dict__" : "__class__"), steps));
    if (count >= 2 && name == "getattr") follow(scope, call[1], after({Action::Attribute, key_of(call[2])}, steps));
    if (count >= 1 && is_one_of(name, {"import_module", "__import__"})) follow_named_module(scope, call[1], steps);
    if (count >= 1 && is_one_of(name, {"constant", "partial", "reload"})) follow(scope, call[1], steps);
    if (count >= 1 && is_one_of(name, {"list", "tuple", "dict", "sorted", "reversed", "copy"}))
      follow_copy(scope, call[1], steps);
    if (is_one_of(name, {"enumerate", "zip"})) {
      for (const Node* argument : call.children.subspan(1)) follow_pairs(*argument);
    }
    if (callee.is(Kind::Attribute)) {
      if (count >= 1 && name == "get" && callee[0].text == "modules") follow_named_module(scope, call[1], steps);
      if (count >= 1 && is_one_of(name, {"get", "setdefault"}))
        follow(scope, callee[0], after(Step::item(key_of(call[1])), steps));
      if (is_one_of(name, {"values", "copy"})) follow_copy(scope, callee[0], steps);
      if (name == "items") follow_pairs(callee[0]);
    }
    follow(scope, callee, after({.action = Action::Call, .call = &call}, steps));
  }

  PythonModule* find_module(const PythonModule& importer, std::string_view dotted) {
    try {
      return lower::is_known_module(dotted) ? nullptr : modules_.find(importer, dotted);
    } catch (const ProjectRefusal&) {
      return nullptr;  // A kernel that needs this file is refused for it.
    }
  }

  void follow_module(Scope& importer, std::string_view dotted, Steps steps) {
    if (PythonModule* module = dotted == "warp.config" ? nullptr : find_module(*importer.module, dotted))
      return follow_member(module->scope(), steps);
    for (std::size_t dot = dotted.rfind('.'); dot != std::string_view::npos; dot = dotted.rfind('.')) {
      steps = after(Step::attribute(dotted.substr(dot + 1)), steps);
      dotted = dotted.substr(0, dot);
    }
    targets_.push_back({Sort::Library, &importer, {std::string(dotted), true}, nullptr, without_dictionaries(steps)});
  }

  // A name that only Python could compute is taken for the module's own, as __name__ and f.__module__ are.
  void follow_named_module(Scope& scope, const Node& name, const Steps& steps) {
    const Key key = key_of(name);
    if (key.exact && key.text != "__main__") return follow_module(scope, key.text, steps);
    if (key.exact || name.text.starts_with("__")) follow_member(scope.module->scope(), steps);
  }

  // x.__dict__["name"] is x.name.
  static Steps without_dictionaries(Steps steps) {
    for (std::size_t index = 0; index + 1 < steps.size(); ++index) {
      if (!steps[index].is_attribute("__dict__") || !steps[index + 1].is(Action::Item)) continue;
      steps.erase(steps.begin() + static_cast<long>(index));
      steps[index].action = Action::Attribute;
    }
    return steps;
  }

  void follow_dictionary(Scope& scope, const Steps& steps) {
    follow_member(scope, after(Step::attribute("__dict__"), steps));
  }

  // The steps are done to a module or a class.
  void follow_member(Scope& scope, const Steps& given) {
    const Steps steps = without_dictionaries(given);
    if (steps.size() > kMaxSteps || !is_new(scope, "member", "", steps)) return;
    if (steps.empty() && !scope.is_class()) return targets_.push_back({Sort::Module, &scope});
    if (steps.empty()) return follow_instance(scope, {Step::attribute("__init__")});
    if (steps[0].is(Action::Call) && scope.is_class() && steps.size() > 1) return follow_instance(scope, tail(steps));
    if (!steps[0].is(Action::Attribute)) return;
    const Key& key = steps[0].key;
    if (writes_first(steps)) {
      if (steps[1].is(Action::Write)) targets_.push_back({Sort::Rebound, &scope, key});
      return;
    }
    if (!key.exact) {
      for (const auto& [name, bindings] : scope.bindings) {
        if (key.may_be(name) && steps.back().writes()) follow_slot(scope, name, tail(steps));
      }
      return;
    }
    follow_slot(scope, key.text, tail(steps));
    if (scope.is_class() && !scope.bindings.contains(key.text)) {
      for (const Node* base : scope.owner->children) follow(*scope.parent, *base, steps);
    } else if (!scope.is_class() && scope.module->path.ends_with("/__init__.py")) {
      if (PythonModule* child = find_module(*scope.module, "." + key.text)) follow_member(child->scope(), tail(steps));
    }
  }

  void follow_instance(Scope& type, const Steps& steps) {
    if (steps.empty() || !steps[0].is(Action::Attribute) || writes_first(steps) || !steps[0].key.exact) return;
    if (steps[0].is_attribute("__class__")) return follow_member(type, tail(steps));
    if (!is_new(type, "instance", "", steps)) return;
    const std::size_t first = targets_.size();
    follow_member(type, steps);
    for (std::size_t index = first; index < targets_.size(); ++index) {
      Target& target = targets_[index];
      if (target.sort == Sort::Definition && target.scope->is_class() && !has_decorator(*target.node, "staticmethod"))
        target.sort = Sort::Method;
    }
    const auto stored = type.stored.find(steps[0].key.text);
    if (!steps.back().writes() || stored == type.stored.end()) return;
    for (const Placed& placed : stored->second) follow(*placed.scope, *placed.node->children.back(), tail(steps));
  }

  // The steps are done to the value of one of the scope's names.
  void follow_slot(Scope& scope, std::string_view name, const Steps& steps) {
    const auto found = scope.bindings.find(name);
    if (found == scope.bindings.end() && scope.star_imports.empty()) return;
    if (depth_ > kMaxDepth || !is_new(scope, "slot", name, steps)) return;
    ++depth_;
    for (const Binding& star : scope.star_imports) {
      const std::string_view dotted = star.statement->text;
      if (found == scope.bindings.end() || find_module(*scope.module, dotted) != nullptr)
        follow_module(scope, dotted, after(Step::attribute(name), steps));
    }
    for (const Binding& binding : found != scope.bindings.end() ? std::span(found->second) : std::span<Binding>())
      follow_binding(scope, name, binding, steps);
    --depth_;
  }

  void follow_binding(Scope& scope, std::string_view name, const Binding& binding, const Steps& steps) {
    const Node& statement = *binding.statement;
    Scope& place = binding.runs_in != nullptr ? *binding.runs_in : scope;
    if (binding.alias != nullptr) {
      return follow_module(place, imported_module(binding),
                           statement.is(Kind::Import) ? steps : after(Step::attribute(binding.alias->text), steps));
    }
    switch (statement.kind) {
      case Kind::Class:
        if (const auto inner = scope.module->inner_scopes.find(&statement); inner != scope.module->inner_scopes.end())
          follow_member(*inner->second, steps);
        return;
      case Kind::Function: return follow_function(place, statement, steps);
      case Kind::Parameter: return follow_parameter(scope, statement, steps);
      case Kind::Assign:
      case Kind::Annotated:
        if (steps.empty() && statement[0].is_name(name) && statement.children.back()->is(Kind::Dict))
          targets_.push_back({Sort::Dictionary, &scope, {std::string(name), true}, statement.children.back()});
        for (const Node* target : syntax::targets_of(statement)) {
          Steps path;
          if (!find_in_target(*target, name, path)) continue;
          path.insert(path.end(), steps.begin(), steps.end());
          if (!is_changed_by(*statement.children.back(), path)) continue;
          // `a = b = []` gives one list two names.
          for (const Node* sharer : syntax::targets_of(statement))
            targets_.push_back(
                {Sort::Mutated, &scope, {std::string(sharer->is(Kind::Name) ? sharer->text : name), true}});
        }
        [[fallthrough]];
      case Kind::For: return follow_assigned(place, statement, name, steps);
      default: return;
    }
  }

  void follow_assigned(Scope& scope, const Node& statement, std::string_view name, const Steps& steps) {
    for (const Node* target : syntax::targets_of(statement)) {
      Steps path = statement.is(Kind::For) ? Steps{Step::item()} : Steps{};
      if (!find_in_target(*target, name, path)) continue;
      path.insert(path.end(), steps.begin(), steps.end());
      follow(scope, *statement.children.back(), path);
    }
  }

  void follow_function(Scope& scope, const Node& function, const Steps& steps) {
    const bool is_bound = scope.is_class() && has_decorator(function, "classmethod");
    targets_.push_back({is_bound ? Sort::Method : Sort::Definition, &scope, {}, &function, steps});
    if (!steps.empty() && steps[0].is_attribute("__globals__"))
      return follow_dictionary(scope.module->scope(), tail(steps));
    const auto inner = scope.module->inner_scopes.find(&function);
    const bool is_property = has_decorator(function, "property");
    if (inner == scope.module->inner_scopes.end() || steps.empty() || (!is_property && !steps[0].is(Action::Call)))
      return;
    const Steps rest = is_property ? steps : tail(steps);
    const std::size_t first = targets_.size();
    for (const Node* value : inner->second->returned) follow(*inner->second, *value, rest);
    // What the caller does to a returned parameter is not the function's doing.
    const auto returned = std::ranges::remove_if(
        targets_.begin() + static_cast<long>(first), targets_.end(),
        [&](const Target& target) { return target.sort == Sort::Parameter && target.scope == inner->second; });
    targets_.erase(returned.begin(), returned.end());
  }

  void follow_parameter(Scope& function, const Node& parameter, const Steps& steps) {
    const Node& definition = *function.owner;
    if (!parameter.children.empty()) follow(*function.parent, parameter[0], steps);
    if (!function.parent->is_class() || definition.children[0] != &parameter ||
        has_decorator(definition, "staticmethod")) {
      return targets_.push_back({Sort::Parameter, &function, {}, &parameter, steps});
    }
    const bool takes_class =
        has_decorator(definition, "classmethod") || is_one_of(definition.text, {"__new__", "__init_subclass__"});
    if (!takes_class) return follow_instance(*function.parent, steps);
    for (Scope& type : function.module->scopes) {
      const auto is_owner = [&](const Node* base) { return base->text == function.parent->owner->text; };
      if (&type == function.parent || (type.is_class() && std::ranges::any_of(type.owner->children, is_owner)))
        follow_member(type, steps);
    }
  }

  Modules& modules_;
  std::vector<Target> targets_;
  std::set<std::tuple<const Scope*, std::string_view, std::string, Steps>> seen_;
  int depth_ = 0;
};

}  // namespace

Key key_of(const Node& expression) {
  if (expression.is(Kind::Number)) return {std::string(expression.text), true};
  if (expression.is(Kind::Binary) && expression.op == syntax::Operator::Add && expression[0].is(Kind::String))
    return {key_of(expression[0]).text, false};
  const bool is_string = (expression.is(Kind::String) || expression.text.starts_with("a formatted")) &&
                         !expression.children.empty() && expression[0].is(Kind::String);
  if (!is_string) return {};
  std::string_view text = expression[0].text;
  text.remove_prefix(std::min(text.find_first_not_of("'\"", text.find_first_of("'\"")), text.size()));
  const std::size_t end = std::min(text.find_first_of("'\"{\\"), text.size());
  const bool exact = expression.is(Kind::String) && expression.children.size() == 1 &&
                     text.find_first_not_of("'\"", end) == std::string_view::npos;
  return {std::string(text.substr(0, end)), exact};
}

std::vector<Target> trace(Modules& modules, Scope& scope, const Node& expression, const Steps& steps) {
  Tracer tracer(modules);
  tracer.follow(scope, expression, steps);
  return tracer.take();
}

std::vector<Target> trace_name(Modules& modules, Scope& scope, std::string_view name, const Steps& steps) {
  Tracer tracer(modules);
  tracer.follow_name(scope, name, steps);
  return tracer.take();
}

std::optional<Target> only_dictionary(Modules& modules, Scope& scope, const Node& expression) {
  const std::vector<Target> named = trace(modules, scope, expression);
  const bool is_one_constant = named.size() == 1 && named[0].sort == Sort::Dictionary &&
                               named[0].scope->owner == nullptr &&
                               named[0].scope->bindings.at(named[0].name.text).size() == 1;
  return is_one_constant ? std::optional(named[0]) : std::nullopt;
}

}  // namespace kgen::project
