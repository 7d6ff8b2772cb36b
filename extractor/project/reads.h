// Which parts of the project's constants a kernel reads. A record holds no other, since it may be a secret.
//
// A part is an item of a tuple or list, a key or value of a dictionary, or an operand that Python may pass over. None
// counts as read until lowering a trial source asks for it, so what an unread part names is never even looked up.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "extractor/project/edits.h"
#include "extractor/project/free_names.h"
#include "extractor/project/source_writer.h"

namespace kgen::project {

class Reads {
 public:
  using Gather = std::function<GatheredSource(Reads&)>;
  using Try = std::function<void(std::string_view trial, std::set<int>& found)>;

  // Gathers and tries until a trial reads nothing new, then gathers the source with only what was read. The entries of
  // dictionaries whose values are `omitted` are in neither. Throws ProjectRefusal.
  static GatheredSource settle(const NodeSet& omitted, const Gather& gather, const Try& attempt);

  // The parts of the expression whose names the source does not need.
  NodeSet absent_from(const Node& expression) const;

  // The expression without its unread parts and its comments, on one line.
  std::string spell(const Node& expression, const Edits& edits);

  // What an item is unpacked into, if nothing needs its name. `spare` is a name that is not in use.
  std::string unread_target(std::string spare);

 private:
  explicit Reads(const NodeSet& omitted) : omitted_(omitted) {}

  void add_absent(const Node& node, NodeSet& absent) const;
  bool keeps_entry(const Node& value) const;
  std::string spell_part(const Node& part, const Edits& edits);
  std::string spell_dictionary(const Node& dictionary, const Edits& edits);

  const NodeSet& omitted_;
  NodeSet read_;
  std::vector<const Node*> watched_;  // By their numbers in this trial.
  bool is_trial_ = true;
  bool differs_from_final_ = false;
};

}  // namespace kgen::project
