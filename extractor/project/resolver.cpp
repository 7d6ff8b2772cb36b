#include "extractor/project/resolver.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "extractor/lower/library.h"
#include "extractor/project/gather.h"
#include "extractor/project/main_block.h"

namespace kgen::project {
namespace {

constexpr std::size_t kMaxImportDepth = 64;
constexpr int kMaxLookups = 10'000;  // For one name. Star imports can lead to a module by many routes.

// `name = None` beside an import is what runs where the import fails.
bool is_import_fallback(const Binding& binding) {
  return binding.statement->is(Kind::Assign) && binding.statement->children.back()->text == "None";
}

ProjectRefusal ambiguous(const Scope& scope, std::string_view name, std::string_view why, const Position& use) {
  if (scope.is_function()) {
    return {reason::kRunTimeClosure, fmt::format("`{}` gets its value when {}() runs", name, scope.owner->text), use};
  }
  return {reason::kAmbiguousName, fmt::format("`{}` {}", name, why), use};
}

[[noreturn]] void refuse_changed(std::string_view name, const Change& change, bool by_name, const Position& use) {
  switch (change.sort) {
    case Change::Sort::GivenDerivative:
      throw ProjectRefusal(reason::kAmbiguousName,
                           fmt::format("`{}` gets a custom gradient or replay at {}", name, change.place), use);
    case Change::Sort::Overloaded:
      throw ProjectRefusal(reason::kAmbiguousName, fmt::format("`{}` gets another overload at {}", name, change.place),
                           use);
    default:
      throw ProjectRefusal(reason::kAmbiguousName,
                           fmt::format("`{}` {} {} at {}", name, by_name ? "is" : "may be",
                                       change.sort == Change::Sort::Mutated ? "changed in place" : "set", change.place),
                           use);
  }
}

// A use further down the same file, or in a file that imports it, finds the binding made.
bool comes_after(const Position& use, const Scope& scope, const Binding& binding) {
  return use.file != scope.module->file || use.location.line > binding.statement->last_line;
}

}  // namespace

PythonModule& Resolver::load(const std::string& path) {
  PythonModule& module = modules_.load(path);
  scanner_.scan(module);
  return module;
}

void Resolver::trim() {
  if (!modules_.take_much_memory()) return;
  conditions_.clear();
  options_.clear();
  assumed_.clear();
  modules_.clear();
}

void Resolver::assume_running(const Placed& kernel) {
  const std::vector<const Guard*> before = std::exchange(assumed_, {});
  const Guard* guard = kernel.guard;
  for (const Scope* scope = kernel.scope; scope != nullptr; guard = scope->guard, scope = scope->parent) {
    for (; guard != nullptr; guard = guard->outer) assumed_.push_back(guard);
  }
  if (assumed_ == before) return;
  conditions_.clear();
  options_.clear();
}

Certainty Resolver::runs(const Guard* guard) {
  if (guard == nullptr) return Certainty::Yes;
  const auto assumed = std::ranges::find(assumed_, guard->statement, &Guard::statement);
  const bool is_if = guard->statement->is(Kind::If);
  // A loop that holds the kernel runs, but more than once.
  const bool is_loop = guard->statement->is(Kind::For) || guard->statement->is(Kind::While);
  if (assumed != assumed_.end() && !is_loop)
    return (*assumed)->is_else == guard->is_else ? Certainty::Yes : Certainty::No;
  const Certainty outer = runs(guard->outer);
  if (outer == Certainty::No) return outer;
  if (!is_if || guard->scope->owner != nullptr) return Certainty::Maybe;
  // While a condition is being worked out it is unknown, which ends any circle.
  if (conditions_.try_emplace(guard->statement).second)
    conditions_[guard->statement] = evaluate_condition(*this, *guard->scope, (*guard->statement)[0]);
  const std::optional<bool> holds = conditions_[guard->statement];
  return !holds ? Certainty::Maybe : *holds == guard->is_else ? Certainty::No : outer;
}

Entity Resolver::resolve_import(PythonModule& importer, const Binding& binding, const Position& use) {
  const bool takes_member = binding.statement->is(Kind::ImportFrom);
  const std::string_view dotted = imported_module(binding);
  if (lower::is_known_module(dotted))
    return {.name = takes_member ? binding.alias->text : "", .library = std::string(dotted)};
  PythonModule* module = modules_.find(importer, dotted);
  if (module == nullptr)
    throw ProjectRefusal(reason::kForeignLibrary,
                         fmt::format("this comes from {}, which is not among the given files", dotted), use);
  return takes_member ? member_of(*module, binding.alias->text, use) : Entity{.module = module};
}

Entity Resolver::member_of(PythonModule& module, std::string_view name, const Position& use) {
  if (const auto entity = resolve_in(module.scope(), name, use)) return *entity;
  if (PythonModule* child = modules_.submodule(module, name)) return {.module = child};
  const bool is_lazy = module.scope().bindings.contains("__getattr__");
  const bool is_unsure = is_lazy || changes_.find(module.scope(), name) != nullptr;
  throw ProjectRefusal(is_unsure ? reason::kNeedsInterpreter : reason::kUndefinedName,
                       fmt::format("{} does not define `{}`{}", std::filesystem::path(module.path).filename().string(),
                                   name, is_unsure ? ", unless it does so as it runs" : ""),
                       use);
}

bool Resolver::has_default_meaning(std::string_view name) const {
  return lower::is_python_builtin(name) || lower::library_attribute("warp", name, dialect_).has_value();
}

Entity Resolver::resolve(Scope& scope, std::string_view name, const Position& use) {
  for (Scope* candidate = &scope; candidate != nullptr; candidate = candidate->parent) {
    if (candidate->is_class() && candidate != &scope)
      continue;  // As in Python, a class hides its names from what it holds.
    if (const auto entity = resolve_in(*candidate, name, use)) return *entity;
  }
  if (const Change* change = changes_.find_in_library(fmt::format("builtins.{}", name)))
    refuse_changed(name, *change, true, use);
  if (const Change* change = changes_.find(scope.module->scope(), name); change && !has_default_meaning(name))
    refuse_changed(name, *change, false, use);
  for (const Binding& star : scope.module->scope().star_imports) {
    const std::string_view dotted = star.statement->text;
    const bool is_library = lower::is_known_module(dotted);  // Of which kgen knows only a part.
    if (is_library ? has_default_meaning(name) : lower::is_python_builtin(name) || modules_.find(*scope.module, dotted))
      continue;
    throw ProjectRefusal(is_library ? reason::kNeedsInterpreter : reason::kForeignLibrary,
                         fmt::format("`{}` may come from {}, which is not among the given files", name, dotted), use);
  }
  return {};
}

// Nothing if the scope does not bind the name, or if the search has come round to it again.
std::optional<Entity> Resolver::resolve_in(Scope& scope, std::string_view name, const Position& use) {
  if (resolving_.empty()) steps_ = 0;
  if (std::ranges::count(resolving_, std::pair<const Scope*, std::string_view>(&scope, name)) != 0) return std::nullopt;
  if (resolving_.size() >= kMaxImportDepth || ++steps_ > kMaxLookups) {
    throw ProjectRefusal(reason::kLimitExceeded, fmt::format("`{}` is imported through too many modules", name), use);
  }
  resolving_.emplace_back(&scope, name);
  const std::shared_ptr<void> on_return(nullptr, [&](void*) { resolving_.pop_back(); });
  const std::vector<Binding> bindings = live_bindings(scope, name, use);
  const std::optional<Entity> entity =
      bindings.empty() ? resolve_starred(scope, name, 0, use) : resolve_bindings(scope, name, bindings, use);
  if (const Change* change = changes_.find_exactly(scope, name)) refuse_changed(name, *change, true, use);
  // Code that sets computed names is not taken to replace an imported library.
  if (const Change* change = entity && entity->library.empty() ? changes_.find(scope, name) : nullptr)
    refuse_changed(name, *change, false, use);
  if (!bindings.empty()) check_other_meanings(scope, name, bindings, *entity, use);
  return entity;
}

// The bindings that may give the name its value at the use.
std::vector<Binding> Resolver::live_bindings(Scope& scope, std::string_view name, const Position& use) {
  const auto bound = scope.bindings.find(name);
  if (bound == scope.bindings.end()) return {};
  std::vector<Binding> live;
  for (const Binding& binding : bound->second) {
    if (binding.statement->is(Kind::Invalid)) {
      throw ProjectRefusal(reason::kSyntaxError,
                           fmt::format("{}, on a line that may bind `{}`", binding.statement->text, name),
                           scope.module->position(*binding.statement));
    }
    if (binding.runs_in != nullptr) throw ambiguous(scope, name, "gets its value as the module runs", use);
    const Certainty certainty = runs(binding.guard);
    // A command line belongs to one run, so the record keeps the value that importing the file gives.
    if (certainty == Certainty::Maybe && !live.empty() && scope.owner == nullptr &&
        is_from_command_line(scope, binding))
      continue;
    // A helper adds to the overloads of the one before it. A kept class member is written with all its assignments.
    const bool replaces = certainty == Certainty::Yes && scope.owner == nullptr && binding.is_plain() &&
                          !binding.is_helper() && comes_after(use, scope, binding);
    if (replaces) live.clear();
    if (certainty != Certainty::No) live.push_back(binding);
  }
  if (live.empty() && scope.is_function()) throw ambiguous(scope, name, "", use);
  return live;
}

Entity Resolver::resolve_bindings(Scope& scope, std::string_view name, const std::vector<Binding>& bindings,
                                  const Position& use) {
  if (!std::ranges::all_of(bindings, &Binding::is_plain))
    throw ambiguous(scope, name, "gets its value as the module runs", use);
  if (std::ranges::none_of(bindings, [](const Binding& binding) { return binding.alias != nullptr; })) {
    const auto is_overload = [&](const Binding& binding) {
      return binding.is_helper() && (binding.guard == bindings[0].guard || (runs(binding.guard) == Certainty::Yes &&
                                                                            runs(bindings[0].guard) == Certainty::Yes));
    };
    if (bindings.size() > 1 && !std::ranges::all_of(bindings, is_overload))
      throw ambiguous(scope, name, "is assigned more than once", use);
    Entity entity{&scope, scope.bindings.find(name)->first};
    for (const Binding& binding : bindings) entity.statements.push_back(binding.statement);
    return entity;
  }
  std::optional<Entity> agreed;
  for (const Binding& binding : bindings) {
    if (is_import_fallback(binding)) continue;
    const auto entity =
        binding.alias != nullptr ? std::optional(resolve_import(*scope.module, binding, use)) : std::nullopt;
    if (!entity || (agreed && *agreed != *entity)) throw ambiguous(scope, name, "is bound to more than one thing", use);
    agreed = entity;
  }
  return *agreed;
}

// Where a binding has not run, or a star import runs after it, the name means something else.
void Resolver::check_other_meanings(Scope& scope, std::string_view name, const std::vector<Binding>& bindings,
                                    const Entity& entity, const Position& use) {
  const Binding& first = bindings.front();
  const bool is_sure =
      std::ranges::any_of(bindings, [&](const Binding& it) { return runs(it.guard) == Certainty::Yes; });
  if (!is_sure && scope.owner == nullptr && entity.scope != nullptr && has_default_meaning(name))
    throw ambiguous(scope, name, "is defined in a block that may not run, and is a builtin otherwise", use);
  if (scope.star_imports.empty()) return;
  // A helper would add to the overloads of an imported one.
  const bool hides_earlier = is_sure && comes_after(use, scope, first) && !first.is_helper();
  const bool may_be_foreign = entity.library.empty();
  for (const Binding& star : scope.star_imports) {
    const std::string_view dotted = star.statement->text;
    if (may_be_foreign && star.line() > first.line() && !lower::is_known_module(dotted) &&
        runs(star.guard) != Certainty::No && modules_.find(*scope.module, dotted) == nullptr) {
      throw ProjectRefusal(reason::kForeignLibrary,
                           fmt::format("`{}` may be replaced by {}, which is not among the given files", name, dotted),
                           use);
    }
  }
  const auto starred = resolve_starred(scope, name, hides_earlier ? first.line() : 0, use);
  if (starred && *starred != entity) throw ambiguous(scope, name, "is also bound by an `import *`", use);
}

std::optional<Entity> Resolver::resolve_starred(Scope& scope, std::string_view name, int after_line,
                                                const Position& use) {
  std::optional<Entity> found;
  std::string_view foreign;
  for (auto star = scope.star_imports.rbegin(); star != scope.star_imports.rend() && star->line() >= after_line;
       ++star) {
    const std::string_view dotted = star->statement->text;
    Certainty certainty = runs(star->guard);
    if (certainty == Certainty::No) continue;
    std::optional<Entity> entity;
    if (lower::is_known_module(dotted)) {
      const auto member = lower::library_attribute(dotted, name, dialect_);
      if (member && (member->as<const Builtin*>() == nullptr || member->is_function()))
        entity = Entity{.name = name, .library = std::string(dotted)};
    } else if (PythonModule* module = modules_.find(*scope.module, dotted); module == nullptr) {
      foreign = dotted;
    } else if (certainty = std::min(certainty, is_exported(*this, *module, name)); certainty != Certainty::No) {
      entity = resolve_in(module->scope(), name, use);
      const auto bound = module->scope().bindings.find(name);
      if (entity && bound != module->scope().bindings.end() && runs(bound->second.front().guard) != Certainty::Yes)
        certainty = Certainty::Maybe;
    }
    if (!entity) continue;
    if (found && *found != *entity) throw ambiguous(scope, name, "may come from either of two `import *`", use);
    if (!foreign.empty() && entity->library.empty()) {
      throw ProjectRefusal(reason::kForeignLibrary,
                           fmt::format("`{}` may be replaced by {}, which is not among the given files", name, foreign),
                           use);
    }
    if (certainty == Certainty::Yes && comes_after(use, scope, *star)) return entity;
    found = entity;
  }
  if (found && found->library.empty() && has_default_meaning(name))
    throw ambiguous(scope, name, "may come from an `import *`, and is a builtin otherwise", use);
  return found;
}

}  // namespace kgen::project
