// `kgen eval`: scores a model's completions against a dataset.
#pragma once

#include <string>
#include <vector>

#include "tasks/problem.h"

namespace kgen::eval {

struct EvalOptions {
  std::string dataset;
  std::string completions;
  std::string verdicts;  // Empty: beside the completions.
  std::vector<int> ks;
  int threads = 0;  // Zero: one for each core.
  bool json = false;
  AssignmentOptions assignment;
  JudgeOptions judge;  // Each problem's assignment fills in the rest.
};

// Writes the verdicts, prints warnings to stderr, and returns the report. Throws Error if nothing can be scored.
std::string evaluate(const EvalOptions& options);

}  // namespace kgen::eval
