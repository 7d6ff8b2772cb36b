// What a row asks a model to write. It travels in the row's `record` column, as keys beside those of the record.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "schemas/reader.h"
#include "tasks/task.h"

namespace kgen {

struct Assignment {
  const Task* task = nullptr;
  const eval::Language* target = nullptr;  // Null if the answer is no code.
  bool self_contained = false;             // The answer defines the kernel's helpers too.
  TaskColumns columns;

  // For practice the tests are others than the seed's own, and a verdict's detail is feedback.
  Scorer prepare(const Record& record, eval::JudgeOptions limits, eval::Sandbox& sandbox) const;
  bool operator==(const Assignment&) const = default;
};

// Of rows that are made with the options. Throws UsageError if the judge has no such target.
Assignment assignment_of(const PromptOptions& settled);

// The text of a row's `record` column.
std::string record_column(const Record& record, const Assignment& assignment);

// What the user says of the assignment, by flags or keywords.
struct AssignmentOptions {
  const Task* task = nullptr;
  const eval::Language* target = nullptr;
  std::optional<bool> self_contained;

  // Throws UsageError if the target leaves no such choice.
  // Without a source, the options are only checked: they must suit one.
  Assignment with_defaults(bool prefers_self_contained, std::optional<Source> source = std::nullopt) const;
};

// A record, alone or from a row.
struct Problem {
  Record record;
  std::string id;  // The row's, or else the record's.
  bool is_row = false;
  std::optional<Assignment> assignment;  // If the record names one.

  // The assignment that it names, or else that of the options. Throws UsageError if they contradict each other.
  Assignment assignment_under(const AssignmentOptions& options) const;
};

// Both throw Error for text that is neither a record nor a row with one.
Problem parse_problem(std::string_view json);
std::optional<Problem> next_problem(RecordReader& reader);

}  // namespace kgen
