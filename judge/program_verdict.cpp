#include "judge/program_verdict.h"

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
  marks.failure = refusal_of_code(std::max(found.block.size(), found.with_others.size()), found.unfinished_reasoning);
  if (!marks.failure) {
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
