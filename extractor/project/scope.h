// The names that a Python file binds, found without running it.
#pragma once

#include <deque>
#include <memory>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "extractor/project/source_file.h"
#include "language/syntax.h"

namespace kgen::project {

using syntax::Kind;
using syntax::Node;

struct Module;

// One statement's claim on a name.
struct Binding {
  const Node* statement;
  const Node* alias = nullptr;  // For an import.

  // A definition, an assignment or an import, rather than a parameter, a loop variable or the like.
  bool is_plain() const;
};

// A module, a class or an ordinary function.
struct Scope {
  Module* module;
  Scope* parent = nullptr;
  const Node* owner = nullptr;  // Null for the module.
  std::unordered_map<std::string_view, std::vector<Binding>> bindings;
  std::vector<const Node*> star_imports;

  bool is_class() const { return owner != nullptr && owner->is(Kind::Class); }
};

// A function with a decorator, or a statement that starts like one but does not parse.
struct Decorated {
  const Node* node;
  Scope* scope;
};

struct Module {
  std::string path;  // Absolute. A package without __init__.py has that path all the same, and no text.
  std::shared_ptr<const SourceFile> file;
  syntax::Tree tree;
  std::deque<Scope> scopes;  // The first is the module's.
  std::unordered_map<const Node*, Scope*> class_scopes;
  std::vector<Decorated> decorated;
  std::vector<const Node*> option_calls;    // wp.set_module_options(...), outside any function.
  std::unordered_set<std::string> changed;  // "x" for `x[0] = 1` or `x.append(1)`, and "C.x" for `C.x = 1`.

  Scope& scope() { return scopes.front(); }
  Position position(const Node& node) const { return {file, node.location}; }
};

std::unique_ptr<Module> read_module(std::string path, std::shared_ptr<const SourceFile> file);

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
