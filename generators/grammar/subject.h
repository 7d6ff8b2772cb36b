// The grammar is typed by meaning: its symbols are quantities, such as a force or a row's length. A subject is a field
// of work, with rules for its quantities and jobs that use them. Each is a file in subjects/, in rule.h's notation:
//
//   subject item=contact index=tid/c size=ncon batch=world struct=Params axes=1/2 widths=2/3 float32
//   stored gap/dist:sdf, normal/n       quantities that may also be read from an array, and be a job's WHAT
//   state position/x, mass              such quantities that last from step to step, and so are moved together
//   # measure the gap along the normal  what the entry below does
//   gap = wp.dot(normal, offset)        a rule of one line. Several for one quantity are alternatives
//   (3) friction:                       one of several lines, which assign `friction`, with three times the weight
//       ...
//   last velocity = ...                 one that changes the meaning, as a new frame does, so only a job may use it
//   curve(x) = x * x                    a formula, which is drawn afresh wherever it is called
//   statement():                        the same for statements
//   job eval_contacts/contact_forces:   names for the kernel, and its statements
//   transfer copy_WHAT on scalar/pose:  a job that moves data, for any stored quantity with one of these roles
//   test test_operators:                one that only tries the language
//   formula map_values:                 one that only `--size small` takes
//
// common.txt has the formulas of all subjects, and the jobs and rules of those that store quantities.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "generators/grammar/rule.h"

namespace kgen::gen {

struct Quantity {
  Noun noun;
  std::string_view names;      // Of a local that holds it.
  const Role* role = nullptr;  // Null unless it can be a job's WHAT.
  bool is_stored = false;
  bool is_state = false;
  bool is_formula = false;
  std::vector<Rule> rules;
  Traits reach = 0;  // What its rules may lead to.
};

struct Job : Rule {
  using Rule::Rule;

  std::string_view names;
  JobKind kind = JobKind::Computing;
  bool derives = false;  // Its WHAT must come from a rule.
  bool repeats = false;  // It takes several.
  RoleSet roles;         // Of its WHAT.
  int least_cost = 0;    // With all that it derives, as are its `needs` and `reach`.
  int most_cost = 0;

  // A step of the state would be lost unless the job stores it.
  bool may_use(const Rule& rule, const Quantity& result, bool is_topic = true) const {
    return !rule.modifies || !result.is_state || (repeats && is_topic);
  }
};

struct Subject {
  // Names that it does not define are looked up in `common`. The text must outlive it.
  Subject(std::string_view text, const Subject* common);
  Subject(const Subject&) = delete;

  Domain domain;
  double weight = 1;
  std::vector<int> axes = {1};
  std::vector<int> widths = {3};
  bool needs_float32 = false;  // As Warp's meshes and grids do.
  bool block_wide = false;     // A block does each job, and `lane` is a thread's place in it.
  std::map<std::string_view, Quantity> quantities;
  std::vector<const Quantity*> topics;  // Those with a role.
  std::vector<Job> jobs;
  Traits reach = 0;  // Of its topics.

 private:
  void read(std::string_view text);
  void read_header(std::string_view line);
  Quantity& quantity_named(std::string_view names);
  void read_entry(std::string_view entry, std::string_view summary);
  void link(Rule& rule, const Quantity* head, const Subject* common);
  void spread_reach();

  std::deque<std::string> words_;
};

const Subject& common_subject();
const std::deque<Subject>& subjects();

}  // namespace kgen::gen
