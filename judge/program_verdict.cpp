#include "judge/program_verdict.h"

#include <fmt/core.h>

#include <algorithm>

#include "judge/answer/answer_text.h"
#include "judge/answer/program_answer.h"

namespace kgen::eval {

cuda::Limits program_limits(const JudgeOptions& options) {
  return {.cpu_seconds = options.cpu_seconds, .memory_mb = options.memory_mb};
}

Verdict judge_program(std::string_view answer, std::string_view reference,
                      const std::function<tensor::Marks(std::string_view program)>& mark) {
  ProgramAnswer found = find_program(answer);
  Verdict verdict{.exact = !found.block.empty() && found.block == tidied(reference), .code = std::move(found.alone)};
  tensor::Marks marks;
  if (found.unfinished_reasoning) {
    marks.failure = {"unfinished_reasoning", "it ends in its reasoning, before any answer"};
  } else if (found.block.empty()) {
    marks.failure = {"empty", "it holds no code"};
  } else if (std::max(verdict.code.size(), found.with_others.size()) > kMaxCompletionBytes) {
    marks.failure = {"too_long", fmt::format("it is longer than {} MB", kMaxCompletionBytes >> 20)};
  } else {
    marks = mark(verdict.code);
    // Only the compiler can tell a block that the program needs from one that explains it.
    if (!marks.compiled && !found.with_others.empty()) marks = mark(verdict.code = std::move(found.with_others));
  }
  verdict.compiles = marks.compiled;
  verdict.correct = !marks.failure;
  verdict.reason = marks.failure ? marks.failure->reason : "correct";
  verdict.detail = marks.failure ? marks.failure->detail : "";
  verdict.tests_passed = marks.passed;
  verdict.reward = marks.failure ? kMostPartialReward * std::min(marks.earned, 1.0) : 1;
  if (!marks.failure) verdict.cost = marks.cost;
  return verdict;
}

}  // namespace kgen::eval
