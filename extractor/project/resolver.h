// Follows names through a project's imports to what defines them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "extractor/project/change_scanner.h"
#include "extractor/project/options.h"

namespace kgen::project {

// What a name stands for. With no member set, the file does not bind it, so it is Warp's or Python's own.
struct Entity {
  Scope* scope = nullptr;  // A definition: `name` in this scope.
  std::string_view name;
  std::vector<const Node*> statements;  // The one that defines it, or the overloads of a helper.
  PythonModule* module = nullptr;       // One of the project's modules.
  std::string library;                  // A module that a record may import, or with `name` a member of it.

  bool is_unbound() const { return scope == nullptr && module == nullptr && library.empty(); }
  const Node& statement() const { return *statements.front(); }
  bool operator==(const Entity&) const = default;
};

enum class Certainty : std::uint8_t { No, Maybe, Yes };

class Resolver {
 public:
  Resolver(Modules modules, const Dialect& dialect) : modules_(std::move(modules)), dialect_(dialect) {}
  Resolver(const Resolver&) = delete;

  Modules& modules() { return modules_; }
  const Changes& changes() const { return changes_; }
  const Dialect& dialect() const { return dialect_; }

  // Loads the file, and learns what it and its imports change. Load every file before resolving a name, since any of
  // them may change it. Throws ProjectRefusal if the file cannot be read.
  PythonModule& load(const std::string& path);

  // Forgets every module once they take much memory. Entities do not survive it.
  void trim();

  // These throw ProjectRefusal, pointing at `use`, for a name that only Python could resolve.
  Entity resolve(Scope& scope, std::string_view name, const Position& use);
  Entity member_of(PythonModule& module, std::string_view name, const Position& use);

  // Whether the block runs, if its scope does.
  Certainty runs(const Guard* guard);

  // Until the next call, names are resolved for a kernel that stands here, so the blocks around it count as run.
  void assume_running(const Placed& kernel);

  // Where find_options() keeps its answer for the kernels of one file that name one Warp module, or none.
  std::optional<KernelOptions>& known_options(const PythonModule& module, std::string_view named) {
    return options_[{&module, named}];
  }

 private:
  std::optional<Entity> resolve_in(Scope& scope, std::string_view name, const Position& use);
  std::vector<Binding> live_bindings(Scope& scope, std::string_view name, const Position& use);
  Entity resolve_bindings(Scope& scope, std::string_view name, const std::vector<Binding>& bindings,
                          const Position& use);
  void check_other_meanings(Scope& scope, std::string_view name, const std::vector<Binding>& bindings,
                            const Entity& entity, const Position& use);
  std::optional<Entity> resolve_starred(Scope& scope, std::string_view name, int after_line, const Position& use);
  Entity resolve_import(PythonModule& importer, const Binding& binding, const Position& use);
  bool has_default_meaning(std::string_view name) const;

  Modules modules_;
  Changes changes_;
  ChangeScanner scanner_{modules_, changes_};
  const Dialect& dialect_;
  std::vector<std::pair<const Scope*, std::string_view>> resolving_;
  std::unordered_map<const Node*, std::optional<bool>> conditions_;  // By their `if`.
  std::map<std::pair<const PythonModule*, std::string_view>, std::optional<KernelOptions>> options_;
  std::vector<const Guard*> assumed_;
  int steps_ = 0;
};

// exports.cpp
// Whether `from module import *` binds the name, as far as __all__ says.
Certainty is_exported(Resolver& resolver, PythonModule& module, std::string_view name);

}  // namespace kgen::project
