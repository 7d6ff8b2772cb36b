// The assignments that a record takes from a project, cut down to the names and parts that its kernel reads.
#pragma once

#include <functional>
#include <set>
#include <unordered_map>
#include <utility>
#include <vector>

#include "extractor/project/reads.h"

namespace kgen::project {

class Assignments {
 public:
  explicit Assignments(Reads& reads) : reads_(reads) {}

  // Takes any node that goes into the record, and gives the parts that it loses.
  NodeSet add(const Node& node);
  // A struct's field, whose default Warp ignores.
  void add_field(const Node& field) { fields_.insert(&field); }
  // The record writes only the second of two statements with the same text.
  void add_twin(const Node& statement, const Node& written) { twins_[&statement] = &written; }
  // Of the names that the statement binds.
  void need(const Node& statement, std::string_view name) { needed_.emplace(&statement, name); }

  void respell(Selection& selection, const std::function<bool(std::string_view)>& is_taken);

 private:
  NodeSet absent_from(const Node& statement) const;
  bool loses_name(const Node& statement) const;
  std::string spell_target(const Node& statement, const Node& target, const Edits& edits, const std::string& spare);

  Reads& reads_;
  std::vector<const Node*> statements_;
  NodeSet fields_;
  std::unordered_map<const Node*, const Node*> twins_;
  std::set<std::pair<const Node*, std::string_view>> needed_;
};

}  // namespace kgen::project
