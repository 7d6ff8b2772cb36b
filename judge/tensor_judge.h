// Judges the completions for one tensor record.
#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <string_view>

#include "judge/judge.h"
#include "tensor/exam.h"

namespace kgen::eval {

// For a right answer: 1 at par, and from 0.5 to 1.5 as its estimate falls. So it is never below a wrong answer's.
double reward_for_cost(double estimate, double par, double weight);

class TensorJudge {
 public:
  // To be Faster, an answer must beat the unfused program, and cost counts unless the options say otherwise.
  enum class Aim : std::uint8_t { Right, Faster };

  TensorJudge(const Record& record, const JudgeOptions& options, Sandbox& sandbox, Aim aim = Aim::Right);

  // Safe to call from many threads at once.
  Verdict judge(std::string_view answer) const;

 private:
  struct Estimates {
    double fused = 0;
    double unfused = 0;  // Only where the aim is Faster.
    std::optional<Rejection> failure;
  };

  const Estimates& own_estimates() const;
  void weigh_cost(Verdict& verdict) const;

  std::string fused_;
  std::string unfused_;
  Aim aim_;
  double cost_weight_;
  cuda::Limits limits_;
  cuda::Runner& runner_;
  std::optional<tensor::Exam> exam_;
  Rejection no_exam_;
  mutable std::once_flag estimated_;  // Only once an answer is right, since most are not.
  mutable Estimates estimates_;
};

}  // namespace kgen::eval
