// Reads a project's Python for the statements that change something after it is defined.
#pragma once

#include <map>
#include <set>

#include "extractor/project/changes.h"

namespace kgen::project {

class ChangeScanner {
 public:
  ChangeScanner(Modules& modules, Changes& changes) : modules_(modules), changes_(changes) {}

  // Adds the changes that the module makes, and those of all that it imports.
  void scan(PythonModule& module);

 private:
  // What a function does to one of its parameters, and so to whatever is passed for it.
  struct Effect {
    long parameter;
    Steps steps;
    auto operator<=>(const Effect&) const = default;
  };
  struct Summary {
    std::set<Effect> effects;
    std::set<OptionChange> options;
  };
  struct Call {
    Placed placed;
    const Node* node;
    const Scope* callee;
    bool has_receiver;
    std::size_t applied = 0;  // The size of the callee's summary when it was last applied here.
  };

  void scan_one(PythonModule& module);
  void scan_imports(const Placed& placed);
  void add_import(const PythonModule& importer, const std::string& dotted);
  void scan_definition(const Placed& placed);
  void scan_store(const Placed& placed, const Node& target, const Node* value);
  void scan_call(const Placed& placed, const Node& call, std::vector<Call>& calls);
  void scan_changing_call(const Placed& placed, const Node& call);
  void scan_option_call(const Placed& placed, const Node& call);
  void scan_options(const Placed& placed, const Node* module, Scope& scope, const Node& options, int depth = 0);
  void apply_summary(Call& call);

  void write(const Placed& placed, const Node& object, Steps steps, const Node* value);
  void record(const Placed& placed, const std::vector<Target>& targets, const Node* value);
  void record_effect(const Target& parameter);
  void record_in_library(const Placed& placed, const Target& target, const Node* value);
  void record_module_option(const Placed& placed, const Node* module, const Key& option, const Node* value,
                            const Target* dictionary = nullptr);
  void record_option(const Placed& placed, OptionChange change);

  Modules& modules_;
  Changes& changes_;

  // These outlive the modules, so that no file is scanned twice.
  std::set<std::string> reached_;
  std::set<std::string> summarized_;
  std::map<ScopeName, Summary> summaries_;

  std::size_t learned_ = 0;  // Grows with the summaries.
  int depth_ = 0;
};

}  // namespace kgen::project
