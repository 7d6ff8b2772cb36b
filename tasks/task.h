// What a row asks a model to write. It travels in the row's `record` column, as keys beside those of the record.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "judge/language.h"
#include "schemas/reader.h"

namespace kgen {

struct Task {
  eval::Language target = eval::Language::Cpp;
  bool self_contained = false;  // The answer defines the kernel's helpers too.

  bool operator==(const Task&) const = default;
};

// Throws UsageError for any name but "translate".
void check_task_name(std::string_view name);

// Only C++ and CUDA have a choice. A backward function is always lent its helpers, and a whole module never.
Task translation_to(eval::Language target, bool prefers_self_contained);

// The text of a row's `record` column.
std::string record_column(const Record& record, const Task& task);

// What the user says of the task, by flags or keywords.
struct TaskOptions {
  std::optional<eval::Language> target;
  std::optional<bool> self_contained;

  // Throws UsageError if the target leaves no such choice.
  Task with_defaults(bool prefers_self_contained) const;
};

// A record, alone or from a row.
struct Problem {
  Record record;
  std::string id;  // The row's, or else the record's.
  bool is_row = false;
  std::optional<Task> task;  // If the record names one.

  // The task that it names, or else that of the options. Throws UsageError if they contradict each other.
  Task task_under(const TaskOptions& options) const;
};

// Both throw Error for text that is neither a record nor a row with one.
Problem parse_problem(std::string_view json);
std::optional<Problem> next_problem(RecordReader& reader);

}  // namespace kgen
