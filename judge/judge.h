// Judges the completions for one record.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "judge/test_suite.h"

namespace kgen::eval {

inline constexpr double kMostPartialReward = 0.5;  // So that no wrong answer comes near a right one.

// What cannot be judged has no value.
struct Verdict {
  std::optional<bool> exact;
  std::optional<bool> compiles;
  std::optional<bool> correct;
  std::string reason;
  std::string detail;
  int stored_examples = 0;  // The tests that `correct` rests on.
  int fresh_inputs = 0;
  int tests_passed = 0;
  // One if it is correct, unless cost counts. Otherwise at most a half, for the tests that it passes by doing
  // something.
  std::optional<double> reward;
  std::optional<cuda::Cost> cost;          // Of a whole program that is correct.
  std::optional<double> branches_reached;  // The share of the reference's that those tests take.
  const Language* other_target = nullptr;  // What it is written in, if that is plainly not the target.
  std::string code;                        // As it was found in the answer. The detail counts its lines.
};

// Why the code that was found in an answer is not even compiled, if it is not.
std::optional<Rejection> refusal_of_code(std::size_t bytes, bool unfinished_reasoning);

class Judge {
 public:
  // Runs the reference. Throws UsageError if the record lacks the target's text.
  Judge(const Record& record, const JudgeOptions& options, Sandbox& sandbox);

  // Safe to call from many threads at once.
  Verdict judge(std::string_view answer) const;

 private:
  bool is_reference(std::string_view code) const;

  Record record_;
  JudgeOptions options_;
  Sandbox& sandbox_;
  std::optional<std::string> known_fault_;  // Why the reference cannot be used.
  std::string reference_;
  std::set<std::string, std::less<>> exported_;  // The forms that exports give it.
  std::optional<TestSuite> suite_;               // None for a record in the older format.
};

}  // namespace kgen::eval
