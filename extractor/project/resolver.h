// Follows names through a project's imports to what defines them.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "extractor/project/scope.h"

namespace kgen::project {

// What a name stands for. With no member set, the file does not bind it, so it is Warp's or Python's own.
struct Entity {
  Scope* scope = nullptr;  // A definition: `name` in this scope.
  std::string_view name;
  Module* module = nullptr;  // One of the project's modules.
  std::string library;       // A module that a record may import, or with `name` a member of it.

  bool is_unbound() const { return scope == nullptr && module == nullptr && library.empty(); }
  const std::vector<Binding>& bindings() const { return scope->bindings.at(name); }
  const Node& statement() const { return *bindings().front().statement; }
  bool operator==(const Entity&) const = default;
};

class Resolver {
 public:
  // Absolute imports are looked for at and in the given paths, in the importing file's own package, and beside that
  // file.
  explicit Resolver(std::vector<std::string> given_paths) : given_paths_(std::move(given_paths)) {}

  // For one source that is in no folder, so that it can import no module of a project.
  explicit Resolver(SourceFile only);
  Module& only_module() { return *modules_.begin()->second; }

  // Throws ProjectRefusal if the file cannot be read.
  Module& load(const std::string& path);

  // Forgets every module once they take much memory. Entities do not survive it.
  void trim();

  // These throw ProjectRefusal, pointing at `use`, for a name that only Python could resolve.
  Entity resolve(Scope& scope, std::string_view name, const Position& use);
  Entity member_of(Module& module, std::string_view name, const Position& use);

 private:
  std::optional<Entity> resolve_in(Scope& scope, std::string_view name, const Position& use);
  Entity resolve_bindings(Scope& scope, std::string_view name, const Position& use);
  std::optional<Entity> resolve_starred(Scope& scope, std::string_view name, const Position& use);
  Entity resolve_import(Module& importer, const Binding& binding, const Position& use);
  Module* find_module(const Module& importer, std::string_view dotted);
  Module* module_at(const std::string& stem);

  std::vector<std::string> given_paths_;
  std::map<std::string, std::unique_ptr<Module>> modules_;
  std::map<std::pair<const Module*, std::string>, Module*> imports_;
  bool reads_files_ = true;
  std::size_t loaded_bytes_ = 0;
  std::vector<std::pair<const Scope*, std::string_view>> resolving_;
  int steps_ = 0;
};

}  // namespace kgen::project
