// One record to one row of an export.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tasks/interface.h"
#include "tasks/task.h"
#include "tools/export/options.h"
#include "tools/token_counter.h"

namespace kgen::exporting {

struct Row {
  std::string json;  // One line. Empty if the record's code for a stage is.
  std::uint64_t chars = 0;
  std::uint64_t tokens = 0;
};

class RowMaker {
 public:
  // Throws UsageError for options that cannot work.
  explicit RowMaker(RowOptions options);

  const std::string& prompt_template() const { return template_; }
  std::array<const Stage*, 2> stages() const { return {&from_, &to_}; }

  // Safe from many threads. Throws UsageError if the record lacks a stage.
  Row make(const Record& record) const;

 private:
  std::string prompt_for(const Record& record, const Pair& pair) const;

  RowOptions options_;
  const Stage& from_;
  const Stage& to_;
  std::string template_;
  std::optional<Task> task_;  // If rows hold their records.
  std::optional<TokenCounter> tokens_;
};

}  // namespace kgen::exporting
