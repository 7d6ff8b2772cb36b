// One record to one row of an export.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "tasks/problem.h"
#include "tools/export/options.h"
#include "tools/token_counter.h"

namespace kgen::exporting {

struct Row {
  std::string json;  // One line.
  std::uint64_t chars = 0;
  std::uint64_t tokens = 0;
  std::string_view left_out;  // As in Exercise.
};

class RowMaker {
 public:
  // Throws UsageError for options that cannot work.
  RowMaker(RowOptions options, Source source);

  const PromptOptions& settled_prompts() const { return options_.prompts; }

  // As Task::pose.
  Row make(Record& record) const;

 private:
  RowOptions options_;
  const Task& task_;
  std::optional<Assignment> assignment_;  // If rows hold their records.
  std::optional<TokenCounter> tokens_;
  mutable eval::Sandbox sandbox_;
};

}  // namespace kgen::exporting
