#include "tasks/repair/puzzle.h"

#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <mutex>

#include "support/hash.h"
#include "support/random.h"

namespace kgen::repair {
namespace {

constexpr std::size_t kMostEditsOfAKind = 40;
constexpr int kMostTrialsOfAKind = 2;
constexpr int kMostTrials = 8;
constexpr int kFewestFailures = 2;  // The prompt shows one, for which an answer might make an exception.

bool shows(const Fault& fault, const eval::Verdict& verdict) {
  return verdict.correct == false &&
         fmt::format(" {} ", fault.reasons).find(fmt::format(" {} ", verdict.reason)) != std::string::npos &&
         verdict.stored_examples + verdict.fresh_inputs - verdict.tests_passed >= kFewestFailures;
}

class RepairJudge {
 public:
  RepairJudge(std::string broken, const eval::JudgeOptions& options,
              std::function<Scorer(const eval::JudgeOptions&)> scorer_under)
      : broken_(std::move(broken)), options_(options), scorer_under_(std::move(scorer_under)) {}

  eval::Verdict judge(std::string_view answer) const {
    eval::Verdict verdict = score_(answer);
    if (verdict.correct == true && witness()) {
      if (eval::Verdict second = witness()(answer); second.correct != true) verdict = std::move(second);
    }
    if (verdict.correct == false) verdict.reward = 0;
    return verdict;
  }

 private:
  // Empty where the usual tests find the fault. Most groups have no right answer, and never ask.
  const Scorer& witness() const {
    std::call_once(witness_sought_, [&] {
      if (score_(broken_).correct == false) return;
      eval::JudgeOptions options = options_;
      options.seed = witness_options(*options.target).seed;
      options.fresh_inputs = witness_options(*options.target).fresh_inputs;
      witness_ = scorer_under_(options);
    });
    return witness_;
  }

  std::string broken_;
  eval::JudgeOptions options_;
  std::function<Scorer(const eval::JudgeOptions&)> scorer_under_;
  Scorer score_ = scorer_under_(options_);
  mutable std::once_flag witness_sought_;
  mutable Scorer witness_;
};

}  // namespace

void check_template(std::string_view prompt) {
  if (prompt.find("{specification}") == std::string::npos || prompt.find("code}") == std::string::npos)
    throw UsageError("--prompt: the template needs {code} or {fenced_code}, and {specification}");
}

eval::JudgeOptions witness_options(const eval::Language& target) {
  return {.target = &target, .seed = hash64("witness"), .self_contained = true};
}

std::optional<Puzzle> find_puzzle(std::string_view code, std::span<const Fault> faults, const Scorer& score,
                                  const Examiner& examiner) {
  if (score(code).correct != true) return std::nullopt;
  RandomStream random(0, hash64(code), "faults");
  std::vector<double> weights;
  for (const Fault& fault : faults) weights.push_back(fault.weight);
  int trials = 0;
  for (std::size_t left = faults.size(); left > 0 && trials < kMostTrials; --left) {
    const std::size_t kind = random.weighted(weights);
    weights[kind] = 0;
    const Fault& fault = faults[kind];
    std::vector<Edit> edits = fault.edits_of(code);
    random.shuffle(edits);
    edits.resize(std::min(edits.size(), kMostEditsOfAKind));
    const int most_trials = trials + kMostTrialsOfAKind;
    for (const Edit& edit : edits) {
      std::string broken = edited(code, {edit});
      if (broken == code || (examiner.admits && !examiner.admits(fault, edit, broken))) continue;
      eval::Verdict verdict = examiner.judge(fault, broken);
      if (shows(fault, verdict)) return Puzzle{&fault, std::move(broken), std::move(verdict)};
      if (++trials == most_trials) break;
    }
  }
  return std::nullopt;
}

Scorer repair_scorer(const TaskColumns& columns, const eval::JudgeOptions& options,
                     std::function<Scorer(const eval::JudgeOptions&)> scorer_under) {
  if (columns.empty()) {
    return [](std::string_view) {
      return eval::Verdict{.exact = false, .reason = "not_asked", .detail = "no fault in the record would show"};
    };
  }
  return [judge = std::make_shared<RepairJudge>(columns.at(kBroken), options, std::move(scorer_under))](
             std::string_view answer) { return judge->judge(answer); };
}

}  // namespace kgen::repair
