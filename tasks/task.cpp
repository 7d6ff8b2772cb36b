#include "tasks/task.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

namespace kgen {

#include "all_tasks.inc"

const Task& task_named(std::string_view name, std::optional<Source> source) {
  const Task* other = nullptr;
  for (const Task* task : kTasks) {
    if (task->name != name) continue;
    if (task->source == source.value_or(Source::Warp)) return *task;
    other = task;
  }
  if (other == nullptr) throw UsageError(fmt::format("unknown task '{}': choose from {}", name, task_names(source)));
  if (!source) return *other;
  throw UsageError(fmt::format("the task {} is for records of the source {}, not {}: choose from {}", name,
                               name_of(other->source), name_of(*source), task_names(source)));
}

std::string task_names(std::optional<Source> source) {
  std::set<std::string_view> names;
  for (const Task* task : kTasks) {
    if (task->pose != nullptr && task->source == source.value_or(task->source)) names.insert(task->name);
  }
  return fmt::to_string(fmt::join(names, ", "));
}

}  // namespace kgen
