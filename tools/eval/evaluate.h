// `kgen eval`: scores a model's completions against a dataset.
#pragma once

#include <string>
#include <vector>

#include "judge/judge.h"
#include "tasks/task.h"

namespace kgen::eval {

struct EvalOptions {
  std::string dataset;
  std::string completions;
  std::string verdicts;  // Empty: beside the completions.
  std::vector<int> ks;
  int threads = 0;  // Zero: one for each core.
  bool json = false;
  TaskOptions task;
  JudgeOptions judge;  // Each problem's task fills in the rest.
};

JudgeOptions for_task(JudgeOptions options, const Task& task);

// Writes the verdicts, prints warnings to stderr, and returns the report. Throws Error if nothing can be scored.
std::string evaluate(const EvalOptions& options);

}  // namespace kgen::eval
