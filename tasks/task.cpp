#include "tasks/task.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace kgen {

#include "all_tasks.inc"

const Task& task_named(std::string_view name) {
  for (const Task* task : kTasks) {
    if (task->name == name) return *task;
  }
  throw UsageError(fmt::format("unknown task '{}': choose from {}", name, task_names()));
}

std::string task_names() {
  std::vector<std::string_view> names;
  for (const Task* task : kTasks) names.push_back(task->name);
  return fmt::to_string(fmt::join(names, ", "));
}

}  // namespace kgen
