#include "judge/tensor_judge.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "judge/program_verdict.h"
#include "language/diagnostics.h"

namespace kgen::eval {
namespace {

constexpr double kFasterShare = 0.9;  // Of the unfused program's estimate: par is never more.

}  // namespace

double reward_for_cost(double estimate, double par, double weight) {
  return kMostPartialReward + 1 / (1 + std::pow(estimate / par, weight));
}

TensorJudge::TensorJudge(const Record& record, const JudgeOptions& options, Sandbox& sandbox, Aim aim)
    : fused_(record.cuda_source.value()),
      unfused_(record.cuda_unfused.value()),
      aim_(aim),
      cost_weight_(options.cost_weight.value_or(aim == Aim::Faster ? 1 : 0)),
      limits_(program_limits(options)),
      runner_(sandbox.programs()) {
  try {
    exam_.emplace(record.python_source, options.seed);
  } catch (const Refusal& refusal) {
    no_exam_ = {"reference_fails", fmt::format("kgen cannot test torch_source: {}", refusal.what())};
  }
}

Verdict TensorJudge::judge(std::string_view answer) const {
  if (!exam_) return {.exact = false, .reason = no_exam_.reason, .detail = no_exam_.detail};
  Verdict verdict =
      judge_program(answer, fused_, [&](std::string_view program) { return exam_->mark(program, runner_, limits_); });
  verdict.fresh_inputs = exam_->size();
  if (verdict.cost && cost_weight_ > 0) weigh_cost(verdict);
  return verdict;
}

const TensorJudge::Estimates& TensorJudge::own_estimates() const {
  std::call_once(estimated_, [&] {
    const auto estimate = [&](const std::string& program) {
      const tensor::Marks marks = exam_->mark(program, runner_);
      if (marks.failure) estimates_.failure = marks.failure;
      return marks.cost.estimate();
    };
    estimates_.fused = estimate(fused_);
    if (aim_ == Aim::Faster) estimates_.unfused = estimate(unfused_);
  });
  return estimates_;
}

void TensorJudge::weigh_cost(Verdict& verdict) const {
  const Estimates& own = own_estimates();
  if (own.failure) {
    verdict.reward.reset();
    verdict.detail = "its cost cannot be weighed, since a program of the record fails: " + own.failure->detail;
    return;
  }
  const double estimate = verdict.cost->estimate();
  const double par = aim_ == Aim::Faster ? std::min(own.fused, kFasterShare * own.unfused) : own.fused;
  verdict.reward = reward_for_cost(estimate, par, cost_weight_);
  verdict.detail = fmt::format("its estimated cost is {:.0f}, and par is {:.0f}", estimate, par);
  if (aim_ == Aim::Faster) verdict.detail += fmt::format("; the given program's is {:.0f}", own.unfused);
}

}  // namespace kgen::eval
