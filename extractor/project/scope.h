// The names that a Python file binds, found without running it.
#pragma once

#include <deque>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "extractor/project/source_file.h"
#include "language/syntax.h"

namespace kgen::project {

using syntax::Kind;
using syntax::Node;

struct PythonModule;
struct Scope;

// A block of a scope that may not run: a side of an `if`, a loop, a `try` and so on.
struct Guard {
  const Node* statement;
  bool is_else;
  Scope* scope;
  const Guard* outer;
};

// One statement's claim on a name.
struct Binding {
  const Node* statement;
  const Guard* guard = nullptr;
  const Node* alias = nullptr;  // For an import.
  Scope* runs_in = nullptr;     // Set for `:=`, and where `global` or `nonlocal` reaches out of a function.

  // A definition, an assignment or an import, rather than a parameter, a loop variable or the like.
  bool is_plain() const;
  bool is_helper() const;
  int line() const { return statement->location.line; }
};

// A statement, and where it stands.
struct Placed {
  const Node* node;
  Scope* scope;
  const Guard* guard = nullptr;
};

using Bindings = std::unordered_map<std::string_view, std::vector<Binding>>;

// A module, a class or an ordinary function.
struct Scope {
  PythonModule* module;
  Scope* parent = nullptr;
  const Node* owner = nullptr;   // Null for the module.
  const Guard* guard = nullptr;  // The owner's.
  Bindings bindings;
  Bindings comprehension_variables;
  std::vector<Binding> star_imports;
  std::unordered_map<std::string_view, Scope*> declared_outside;     // By `global` and `nonlocal`.
  std::vector<const Node*> returned;                                 // By a function.
  std::unordered_map<std::string_view, std::vector<Placed>> stored;  // By a class's methods, with `self.name = value`.
  std::unordered_map<std::string_view, std::vector<Placed>> derivatives;  // By the helper that derived_helper() names.

  bool is_class() const { return owner != nullptr && owner->is(Kind::Class); }
  bool is_function() const { return owner != nullptr && owner->is(Kind::Function); }
  // The nearest function that is or holds this scope. Null for code that runs on import.
  Scope* function();
};

struct PythonModule {
  std::string path;  // Absolute. A package without __init__.py has that path all the same, and no text.
  std::shared_ptr<const SourceFile> file;
  syntax::Tree tree;
  std::deque<Scope> scopes;  // The first is the module's.
  std::deque<Guard> guards;
  std::unordered_map<const Node*, Scope*> inner_scopes;  // Of classes and ordinary functions.
  std::vector<Placed> statements;                        // All that Python may run, in the order of the text.

  Scope& scope() { return scopes.front(); }
  Position position(const Node& node) const { return {file, node.location}; }
};

// The `f` of a function's @wp.func_grad(f) or @wp.func_replay(f), or null.
const Node* derived_helper(const Node& function);

std::unique_ptr<PythonModule> read_module(std::string path, const std::shared_ptr<SourceFile>& file);

// Calls `visit` on each node of the statement's own line or lines, parents first, and on none of the blocks below it.
template <typename Visit>
void walk_header(const Node& statement, const Visit& visit) {
  for (const syntax::Nodes nodes : {statement.decorators, statement.children}) {
    for (const Node* node : nodes) syntax::walk(*node, visit);
  }
}

// A refusal whose place is in one of the user's files.
class ProjectRefusal : public Refusal {
 public:
  ProjectRefusal(std::string_view reason, const std::string& message, Position position)
      : Refusal(reason, message, position.location), position_(std::move(position)) {}

  const Position& position() const { return position_; }

 private:
  Position position_;
};

}  // namespace kgen::project
