#include "judge/judge.h"

#include <fmt/core.h>

#include <algorithm>

#include "extractor/run/rejected.h"
#include "judge/answer/answer_text.h"
#include "pipeline/known_faults.h"
#include "stages/stage.h"

namespace kgen::eval {
namespace {

constexpr std::size_t kMaxCompletionBytes = 4 << 20;

const exporting::Stage& stage_of(const Language& target) { return exporting::find_stage("--target", target.name); }

const std::string& reference_text(const Record& record, const Language& target) {
  const exporting::Stage& stage = stage_of(target);
  if (stage.is_python()) return record.python_source;
  if (const std::optional<std::string>& text = record.*stage.code) return *text;
  if (record.is_converted() && record.cuda_forward && stage.is_warp_output()) return *record.cuda_forward;
  throw UsageError(fmt::format("record {0} has no {1} text: --target {1} needs a dataset made with {2}", record.id,
                               stage.name, exporting::flags_for(stage)));
}

// Code that has run can write its own report. It cannot make one that passes, but must not invent reasons either.
Rejection with_known_reason(Rejection failure) {
  namespace reason = run::reason;
  for (const std::string_view known :
       {reason::kWrongOutput, reason::kRace, reason::kDeadlock, reason::kCrash, reason::kOutOfBounds, reason::kTimeout,
        reason::kMemory, reason::kForbiddenCall, reason::kUninitialized}) {
    if (failure.reason == known && failure.detail.size() < 1000) return failure;
  }
  return {reason::kCrash, "it overwrites its own report"};
}

// Warp indents some blank lines, which does not survive an indented fence.
std::string without_trailing_spaces(std::string_view text) {
  std::string result;
  for (const char letter : text) {
    if (letter == '\n') result.erase(result.find_last_not_of(' ') + 1);
    result += letter;
  }
  return result;
}

}  // namespace

std::optional<Rejection> refusal_of_code(std::size_t bytes, bool unfinished_reasoning) {
  if (unfinished_reasoning) return Rejection{"unfinished_reasoning", "it ends in its reasoning, before any answer"};
  if (bytes == 0) return Rejection{"empty", "it holds no code"};
  if (bytes <= kMaxCompletionBytes) return std::nullopt;
  return Rejection{"too_long", fmt::format("it is longer than {} MB", kMaxCompletionBytes >> 20)};
}

Judge::Judge(const Record& record, const JudgeOptions& options, Sandbox& sandbox)
    : record_(record),
      options_(options),
      sandbox_(sandbox),
      known_fault_(mend(record_, stage_of(*options.target).code)),
      reference_(tidied(reference_text(record_, *options.target))) {
  if (known_fault_) return;
  const exporting::Stage& stage = stage_of(*options.target);
  if (!stage.is_python()) exported_ = exporting::exported_completions(stage, record_);
  if (!record.is_converted()) suite_.emplace(record_, reference_, options_, sandbox);
}

// A model that was trained on a cleaned export can match only the cleaned text.
bool Judge::is_reference(std::string_view code) const {
  return without_trailing_spaces(code) == without_trailing_spaces(reference_) || exported_.contains(code);
}

Verdict Judge::judge(std::string_view answer) const {
  if (known_fault_) return {.exact = false, .reason = "reference_fails", .detail = *known_fault_};
  const Language& target = *options_.target;
  // A reference may itself hold a fence or a tag, in a docstring.
  AnswerCode code{tidied(answer), tidied(answer)};
  if (code.block != reference_) code = extract_code(answer, target.notation, record_.metadata.kernel_name);
  Verdict verdict{.exact = is_reference(code.block)};
  if (!suite_) {
    verdict.reason = "older_format";
    verdict.detail = "a record in the older format has no support code or examples, so only its text is compared";
    return verdict;
  }

  if (!target.notation.holds_answer(answer)) verdict.other_target = language_of(code.whole);
  Attempt outcome{.compiled = false, .rejection = refusal_of_code(code.whole.size(), code.unfinished_reasoning)};
  if (!outcome.rejection && verdict.other_target) {
    outcome.rejection = {"wrong_target", fmt::format("it is an answer for --target {}, not {}",
                                                     verdict.other_target->name, target.name)};
  }
  if (!outcome.rejection) {
    verdict.code = code.whole;
    outcome = suite_->attempt(std::move(code.whole), sandbox_);
  }
  verdict.compiles = outcome.compiled;
  // The forward function alone is the reference's text, but lacks its helpers.
  if (options_.self_contained && outcome.compiled == false) verdict.exact = false;

  std::optional<Rejection> failure = outcome.marks ? suite_->obstacle() : outcome.rejection;
  // Without tests even a failure to compile stays unjudged: counting only the failures would bias the score.
  // With tests, the reference has run on this machine, so only a GPU that has since gone is no fault of the answer's.
  if (!suite_->obstacle() && (outcome.marks || failure->reason != run::reason::kGpuUnavailable)) {
    verdict.reward = 0;
    if (outcome.marks) {
      const Marks& marks = *outcome.marks;
      if (marks.first_failure) failure = with_known_reason(*marks.first_failure);
      verdict.tests_passed = marks.passed;
      verdict.reward = failure ? kMostPartialReward * std::min(marks.earned, 1.0) : 1;
    }
    verdict.correct = !failure;
    verdict.branches_reached = suite_->branches_reached();
    verdict.stored_examples = suite_->stored_count();
    verdict.fresh_inputs = suite_->size() - suite_->stored_count();
  }
  verdict.reason = failure ? failure->reason : "correct";
  verdict.detail = failure ? failure->detail : "";
  return verdict;
}

}  // namespace kgen::eval
