// Compares the gradients that Warp would give for a Python answer with those of a record's kernel.
#pragma once

#include <vector>

#include "judge/judge.h"

namespace kgen::repair {

inline constexpr std::string_view kWrongGradient = "wrong_gradient";

// Its tests lie near the examples whose gradients were checked, and so away from kinks, where right answers may differ.
class GradientJudge {
 public:
  GradientJudge(const Record& record, const eval::JudgeOptions& options, eval::Sandbox& sandbox);

  // Adds its tests to the verdict on an answer, if that is right so far. Safe to call from many threads at once.
  eval::Verdict extend(eval::Verdict verdict) const;

 private:
  void make_tests(const Record& record, std::uint64_t seed);
  eval::Trial trial_of(const Translation& translation) const;
  std::vector<Rejection> failures_of(const std::string& code) const;

  const Dialect& dialect_;
  std::string kernel_name_;
  eval::Sandbox& sandbox_;
  eval::Trial blank_;  // With the layout and the launches of the backward kernel.
  std::vector<eval::Test> tests_;
};

}  // namespace kgen::repair
