// What a project's Python may do to the names and options that kernels depend on, after they are defined.
#pragma once

#include <map>
#include <set>
#include <string>
#include <tuple>
#include <unordered_set>
#include <vector>

#include "extractor/project/trace.h"

namespace kgen::project {

struct Change {
  enum class Sort : std::uint8_t { Rebound, Mutated, Overloaded, GivenDerivative };

  Sort sort;
  std::string place;  // "tuning.py:12"
};

// Its file, line and column, which stay the same when a module is loaded again.
using ScopeName = std::tuple<std::string, int, int>;
ScopeName name_of(const Scope& scope);

// A write to wp.config or to a module's options.
struct OptionChange {
  enum class Reach : std::uint8_t { Config, File, NamedModule };
  enum class Time : std::uint8_t { Import, MainBlock, Call };

  Reach reach;
  std::string subject;  // The file's path. For a named module its name, or the path of a file that uses it.
  Key option;
  std::string value;  // As written if it is a literal, else empty.
  std::string place;

  // The statement that does it, or that calls a function which does.
  std::string file;
  int line = 0;
  int column = 0;
  Time time = Time::Import;
  bool is_direct = true;

  // Set if it happens only where something changes the dictionary of this name.
  ScopeName dictionary_scope{};
  std::string dictionary{};

  auto operator<=>(const OptionChange&) const = default;
};

// Holds nothing of a PythonModule, so that it outlives them.
class Changes {
 public:
  void add(const Scope& scope, const Key& name, const Change& change);
  void add_to_library(const std::string& path, const Change& change) { library_.try_emplace(path, change); }
  void add(OptionChange change) { options_.insert(std::move(change)); }
  void add_import(const std::string& importer, const std::string& imported);

  // A change that is known to be to this name, or else one to a computed name that may be it. Null if none.
  const Change* find(const Scope& scope, std::string_view name) const;
  const Change* find_exactly(const Scope& scope, std::string_view name) const {
    return find_exactly(name_of(scope), name);
  }
  const Change* find_exactly(const ScopeName& scope, std::string_view name) const;
  // For "math.pi" and the like.
  const Change* find_in_library(const std::string& path) const;
  const std::set<OptionChange>& options() const { return options_; }

  // Paths. Importing a module imports the packages that hold it too.
  const std::set<std::string>& imports_of(const std::string& importer) const;
  bool imports_at_any_depth(const std::string& importer, const std::string& imported) const;

 private:
  struct OfScope {
    std::map<std::string, Change, std::less<>> by_name;
    std::map<std::string, Change> by_prefix;
  };

  std::map<ScopeName, OfScope> scopes_;
  std::map<std::string, Change> library_;
  std::set<OptionChange> options_;
  std::map<std::string, std::set<std::string>> imports_;
  mutable std::map<std::string, std::unordered_set<std::string_view>> all_imports_;  // At any depth, once asked for.
};

}  // namespace kgen::project
