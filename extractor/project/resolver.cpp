#include "extractor/project/resolver.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "extractor/lower/library.h"
#include "extractor/lower/lower.h"
#include "support/file.h"

namespace kgen::project {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxCachedBytes = 16 << 20;
constexpr std::size_t kMaxImportDepth = 64;
constexpr int kMaxLookups = 10'000;  // For one name. Star imports can lead to a module by many routes.

bool is_file(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

// `name = None` beside an import is what runs where the import fails.
bool is_import_fallback(const Binding& binding) {
  return binding.statement->is(Kind::Assign) && binding.statement->children.back()->text == "None";
}

bool is_helper(const Binding& binding) {
  return binding.statement->is(Kind::Function) &&
         (has_decorator(*binding.statement, "func") || has_decorator(*binding.statement, "func_native"));
}

// Whether `from module import *` binds the name, as far as __all__ says.
bool is_exported(Module& module, std::string_view name) {
  const auto listed = module.scope().bindings.find("__all__");
  if (listed == module.scope().bindings.end()) return !name.starts_with('_');
  bool found = false;
  for (const Binding& binding : listed->second) {
    syntax::walk(*binding.statement, [&](const Node& node) {
      found |= node.is(Kind::String) && node.text.size() == name.size() + 2 && node.text.substr(1, name.size()) == name;
    });
  }
  return found;
}

}  // namespace

Resolver::Resolver(SourceFile only) : reads_files_(false) {
  modules_[""] = read_module("", std::make_shared<SourceFile>(std::move(only)));
}

Module& Resolver::load(const std::string& path) {
  std::error_code ignored;
  const std::string absolute = fs::absolute(path).lexically_normal().string();
  std::unique_ptr<Module>& module = modules_[absolute];
  if (module != nullptr) return *module;
  auto file = std::make_shared<SourceFile>(SourceFile{path});
  try {
    if (fs::exists(path, ignored)) {
      if (fs::file_size(path, ignored) > kMaxSourceBytes)
        throw Refusal(reason::kLimitExceeded, "the file is larger than 4 MB");
      file->text = decode_python(read_file(path, kMaxSourceBytes));
    }
  } catch (const Refusal& refusal) {
    throw ProjectRefusal(refusal.reason(), refusal.what(), {file, refusal.location()});
  } catch (const Error& error) {
    throw ProjectRefusal(reason::kUnreadableFile, error.what(), {file});
  }
  loaded_bytes_ += file->text.size();
  module = read_module(absolute, std::move(file));
  return *module;
}

void Resolver::trim() {
  if (loaded_bytes_ < kMaxCachedBytes) return;
  imports_.clear();
  modules_.clear();
  loaded_bytes_ = 0;
}

// A package, a module, or a plain folder, in Python's order.
Module* Resolver::module_at(const std::string& stem) {
  std::error_code ignored;
  const std::string package = stem + "/__init__.py";
  const std::string path = is_file(package)                  ? package
                           : is_file(stem + ".py")           ? stem + ".py"
                           : fs::is_directory(stem, ignored) ? package
                                                             : "";
  if (path.empty()) return nullptr;
  const std::string nearby = fs::path(path).lexically_proximate(fs::current_path()).string();
  return &load(nearby.starts_with("..") ? path : nearby);
}

Module* Resolver::find_module(const Module& importer, std::string_view dotted) {
  if (!reads_files_) return nullptr;
  const auto known = imports_.find({&importer, std::string(dotted)});
  if (known != imports_.end()) return known->second;
  const std::size_t dots = std::min(dotted.find_first_not_of('.'), dotted.size());
  std::string relative(dotted.substr(dots));
  std::ranges::replace(relative, '.', '/');
  fs::path folder = fs::path(importer.path).parent_path();
  std::vector<fs::path> candidates;
  if (dots > 0) {
    for (std::size_t level = 1; level < dots; ++level) folder = folder.parent_path();
    candidates = {relative.empty() ? folder : folder / relative};
  } else {
    // The folder above a package may be site-packages, so it is searched for that package alone.
    const std::string top = relative.substr(0, relative.find('/'));
    for (fs::path above = folder; above.has_relative_path(); above = above.parent_path()) {
      if (above.filename() == top) candidates.insert(candidates.begin(), above.parent_path() / relative);
    }
    for (const fs::path root : given_paths_) {
      if (root.stem() == top) candidates.push_back(root.parent_path() / relative);
      if (!is_file(root / "__init__.py"))
        candidates.insert(candidates.end(), {root / relative, root / "src" / relative});
    }
    candidates.insert(is_file(folder / "__init__.py") ? candidates.end() : candidates.begin(), folder / relative);
  }
  // A folder without __init__.py counts only if nothing else has the name.
  const auto regular = std::ranges::find_if(
      candidates, [](const fs::path& stem) { return is_file(stem / "__init__.py") || is_file(stem.string() + ".py"); });
  Module* found = regular != candidates.end() ? module_at(regular->string()) : nullptr;
  for (auto stem = candidates.begin(); stem != candidates.end() && found == nullptr; ++stem)
    found = module_at(stem->string());
  return imports_[{&importer, std::string(dotted)}] = found;
}

Entity Resolver::resolve_import(Module& importer, const Binding& binding, const Position& use) {
  const bool takes_member = binding.statement->is(Kind::ImportFrom);
  std::string_view dotted = takes_member ? binding.statement->text : binding.alias->text;
  if (!takes_member && binding.alias->children.empty()) dotted = dotted.substr(0, dotted.find('.'));
  if (lower::is_known_module(dotted))
    return {.name = takes_member ? binding.alias->text : "", .library = std::string(dotted)};
  Module* module = find_module(importer, dotted);
  if (module == nullptr)
    throw ProjectRefusal(reason::kForeignLibrary,
                         fmt::format("this comes from {}, which is not among the given files", dotted), use);
  return takes_member ? member_of(*module, binding.alias->text, use) : Entity{.module = module};
}

Entity Resolver::member_of(Module& module, std::string_view name, const Position& use) {
  if (const auto entity = resolve_in(module.scope(), name, use)) return *entity;
  if (Module* child = module.path.ends_with("/__init__.py") ? find_module(module, "." + std::string(name)) : nullptr)
    return {.module = child};
  const bool is_lazy = module.scope().bindings.contains("__getattr__");
  throw ProjectRefusal(is_lazy ? reason::kNeedsInterpreter : reason::kUndefinedName,
                       fmt::format("{} does not define `{}`{}", fs::path(module.path).filename().string(), name,
                                   is_lazy ? ", except through __getattr__" : ""),
                       use);
}

Entity Resolver::resolve(Scope& scope, std::string_view name, const Position& use) {
  for (Scope* candidate = &scope; candidate != nullptr; candidate = candidate->parent) {
    if (candidate->is_class() && candidate != &scope)
      continue;  // As in Python, a class hides its names from what it holds.
    if (const auto entity = resolve_in(*candidate, name, use)) return *entity;
  }
  for (const Node* statement : scope.module->scope().star_imports) {
    if (lower::is_python_builtin(name) || lower::is_known_module(statement->text) ||
        find_module(*scope.module, statement->text) != nullptr)
      continue;
    throw ProjectRefusal(
        reason::kForeignLibrary,
        fmt::format("`{}` may come from {}, which is not among the given files", name, statement->text), use);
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
  const auto bound = scope.bindings.find(name);
  if (bound == scope.bindings.end()) return resolve_starred(scope, name, use);
  Entity entity = resolve_bindings(scope, name, use);
  const bool may_be_replaced = !scope.star_imports.empty() &&
                               scope.star_imports.back()->location.line > bound->second.back().statement->location.line;
  if (const auto starred = may_be_replaced ? resolve_starred(scope, name, use) : std::nullopt;
      starred && *starred != entity) {
    throw ProjectRefusal(reason::kAmbiguousName, fmt::format("a later `import *` binds `{}` again", name), use);
  }
  return entity;
}

Entity Resolver::resolve_bindings(Scope& scope, std::string_view name, const Position& use) {
  const auto& [stored_name, bindings] = *scope.bindings.find(name);
  const auto refuse = [&](std::string_view why) {
    const bool is_closure = scope.owner != nullptr && !scope.is_class();
    return ProjectRefusal(is_closure ? reason::kRunTimeClosure : reason::kAmbiguousName,
                          is_closure ? fmt::format("`{}` gets its value when {}() runs", name, scope.owner->text)
                                     : fmt::format("`{}` {}", name, why),
                          use);
  };
  for (const Binding& binding : bindings) {
    const Node& statement = *binding.statement;
    if (statement.is(Kind::Invalid)) {
      throw ProjectRefusal(reason::kSyntaxError, fmt::format("{}, on a line that may bind `{}`", statement.text, name),
                           scope.module->position(statement));
    }
  }
  if (!std::ranges::all_of(bindings, &Binding::is_plain)) throw refuse("gets its value as the module runs");
  if (std::ranges::none_of(bindings, [](const Binding& binding) { return binding.alias != nullptr; })) {
    const Node& first = *bindings[0].statement;
    const auto is_overload = [&](const Binding& binding) {
      return is_helper(binding) && binding.statement->location.column == first.location.column;
    };
    if (bindings.size() > 1 && !std::ranges::all_of(bindings, is_overload)) throw refuse("is assigned more than once");
    const bool is_value = first.is(Kind::Assign) || first.is(Kind::Annotated);
    const std::string spelled = scope.is_class() ? fmt::format("{}.{}", scope.owner->text, name) : std::string(name);
    if (is_value && scope.module->changed.contains(spelled)) throw refuse("is changed after it is assigned");
    return {&scope, stored_name};
  }
  std::optional<Entity> agreed;
  for (const Binding& binding : bindings) {
    if (is_import_fallback(binding)) continue;
    const auto entity =
        binding.alias != nullptr ? std::optional(resolve_import(*scope.module, binding, use)) : std::nullopt;
    if (!entity || (agreed && *agreed != *entity)) throw refuse("is bound to more than one thing");
    agreed = entity;
  }
  return *agreed;
}

std::optional<Entity> Resolver::resolve_starred(Scope& scope, std::string_view name, const Position& use) {
  for (auto statement = scope.star_imports.rbegin(); statement != scope.star_imports.rend(); ++statement) {
    const std::string_view dotted = (*statement)->text;
    if (lower::is_known_module(dotted)) {
      const auto member = lower::library_attribute(dotted, name);
      if (member && (member->as<const Builtin*>() == nullptr || member->is_function()))
        return Entity{.name = name, .library = std::string(dotted)};
    } else if (Module* module = find_module(*scope.module, dotted); module != nullptr && is_exported(*module, name)) {
      if (auto entity = resolve_in(module->scope(), name, use)) return entity;
    }
  }
  return std::nullopt;
}

}  // namespace kgen::project
