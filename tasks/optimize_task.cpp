// Given a tensor program and plain CUDA for it, write CUDA that costs less.
#include "support/words.h"
#include "tasks/tensor_prompt.h"

namespace kgen {
namespace {

constexpr std::string_view kOptimizePrompt = R"(Here is a program in {from}.

{fenced_code}

This CUDA computes it, with a kernel for each operator.

{fenced_unfused}

Write a faster one. A right answer scores more for a lower estimate of its cost, which counts launches, memory traffic, bank conflicts, atomics, barriers and instructions.
{interface})";

void settle_optimize(PromptOptions& options) {
  settle_tensor_options(options, kOptimizePrompt);
  if (options.to != "cuda" || !words::is_one_of(options.from, {"python", "numpy"}))
    throw UsageError("the task optimize shows a program as python or numpy, and asks for cuda");
}

int launches_in(std::string_view program) {
  int count = 0;
  words::for_each_match(program, "<<<", [&](std::size_t) { ++count; });
  return count;
}

Exercise pose_optimize(Record& record, const PromptOptions& options, eval::Sandbox& /*sandbox*/) {
  // Its answer might be no faster than its prompt.
  if (launches_in(*record.cuda_source) >= launches_in(*record.cuda_unfused))
    return {.left_out = "having nothing to fuse"};
  return pose_tensor_record(record, options);
}

}  // namespace

extern const Task optimize_task{
    .name = "optimize",
    .source = Source::Tensor,
    .default_target = "cuda",
    .has_one_target = true,
    .options_for = tensor_options_for,
    .settle = settle_optimize,
    .pose = pose_optimize,
    .prepare = [](const Record& record, const TaskColumns&, const eval::JudgeOptions& options, eval::Sandbox& sandbox) {
      return tensor_scorer(record, options, sandbox, eval::TensorJudge::Aim::Faster);
    }};

}  // namespace kgen
