// Judges the completions for one record.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "dataset_tools/eval/sandbox.h"
#include "schemas/record.h"

namespace kgen::eval {

struct JudgeOptions {
  Language target = Language::Cpp;
  std::uint64_t seed = 0;
  int fresh_inputs = 64;  // Drawn for each record. Those that do not suit the reference are dropped.
  int cpu_seconds = 10;
  int memory_mb = 1024;
};

// What cannot be judged has no value.
struct Verdict {
  std::optional<bool> exact;
  std::optional<bool> compiles;
  std::optional<bool> correct;
  std::string reason;
  std::string detail;
  int stored_examples = 0;  // What `correct` rests on.
  int fresh_inputs = 0;
};

class Judge {
 public:
  // Runs the reference. The record must outlive the judge. Throws UsageError if the record lacks the target's text.
  Judge(const Record& record, const JudgeOptions& options, Sandbox& sandbox);

  // Safe to call from many threads at once.
  Verdict judge(std::string_view answer) const;

 private:
  void prepare_tests(const Record& record);
  std::vector<Example> keep_sound(Trial trial, std::vector<Launch> offered);
  Trial trial_of(std::string code) const;

  const Record& record_;
  const JudgeOptions& options_;
  Sandbox& sandbox_;
  std::string reference_;
  std::string support_;
  run::Layout layout_;
  std::vector<Example> tests_;  // The stored examples, then the fresh ones.
  int stored_count_ = 0;
  std::optional<Rejection> obstacle_;  // Why outputs cannot be judged.
};

// Gives each struct that `support` defines its real name in `code`, where the hash suffix is missing or wrong.
std::string with_struct_hashes(std::string_view code, std::string_view support);

}  // namespace kgen::eval
