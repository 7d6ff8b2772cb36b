// `kgen eval`: scores a model's completions against a dataset.
#pragma once

#include <string>
#include <vector>

#include "dataset_tools/eval/judge.h"

namespace kgen::eval {

struct EvalOptions {
  std::string dataset;
  std::string completions;
  std::string verdicts;  // Empty: beside the completions.
  std::string target = "cpp";
  std::vector<int> ks;
  int threads = 0;  // Zero: one for each core.
  bool json = false;
  JudgeOptions judge;  // Its target is set from the name above.
};

// Writes the verdicts, prints warnings to stderr, and returns the report. Throws Error if nothing can be scored.
std::string evaluate(EvalOptions options);

}  // namespace kgen::eval
