// Given a tensor program, CUDA for it with one mistake, and how that shows, write the CUDA without the mistake.
#include "tasks/feedback.h"
#include "tasks/prompt.h"
#include "tasks/repair/cuda_text.h"
#include "tasks/repair/puzzle.h"
#include "tasks/tensor_prompt.h"

namespace kgen {
namespace {

constexpr std::string_view kTensorRepairPrompt = R"(This CUDA program has one mistake. Mend it.

{fenced_code}

{symptom}

It should compute this.

{specification}
{interface})";

Record with_bare_cuda(Record record) {
  record.cuda_source = repair::bare_cuda(record.cuda_source.value());
  return record;
}

Scorer program_scorer(const Record& record, const eval::JudgeOptions& options, eval::Sandbox& sandbox) {
  return tensor_scorer(record, options, sandbox, eval::TensorJudge::Aim::Right);
}

std::optional<repair::Puzzle> cuda_puzzle(const Record& bare, eval::Sandbox& sandbox) {
  const Scorer score = program_scorer(bare, repair::witness_options(eval::language_named("cuda")), sandbox);
  const auto judge = [&](const repair::Fault& fault, const std::string& broken) {
    const eval::Verdict verdict = score(broken);
    // If mild values fail too, the edit has spoilt the formula itself.
    const bool is_worse = fault.name == repair::kUnstableSoftmax && 2 * verdict.tests_passed < verdict.fresh_inputs;
    return is_worse ? eval::Verdict() : verdict;
  };
  return repair::find_puzzle(*bare.cuda_source, repair::cuda_faults(), score, {.judge = judge});
}

void settle_tensor_repair(PromptOptions& options) {
  settle_tensor_options(options, kTensorRepairPrompt);
  if (options.to != "cuda" || (options.from != "python" && options.from != "numpy"))
    throw UsageError("the task repair describes a program as python or numpy, and asks for cuda");
  repair::check_template(*options.prompt);
}

Exercise pose_tensor_repair(Record& record, const PromptOptions& options, eval::Sandbox& sandbox) {
  const Record bare = with_bare_cuda(record);
  const auto as_for_translation = [&](const char* field) {
    PromptOptions alone = options;
    alone.prompt = field;
    return pose_tensor_record(bare, alone);
  };
  Exercise described = as_for_translation("{fenced_code}");
  if (!described.left_out.empty()) return described;
  const std::optional<repair::Puzzle> puzzle = cuda_puzzle(bare, sandbox);
  if (!puzzle) return {.left_out = repair::kNoFault};
  return {.prompt = fill_template(*options.prompt,
                                  {
                                      {"code", [&] { return puzzle->broken; }},
                                      {"fenced_code", [&] { return fenced(puzzle->broken, "cuda"); }},
                                      {"symptom", [&] { return feedback_on(puzzle->verdict); }},
                                      {"specification", [&] { return described.prompt; }},
                                      {"interface", [&] { return as_for_translation("{interface}").prompt; }},
                                      {"name", [&] { return record.metadata.kernel_name; }},
                                      {"description", [&] { return record.metadata.description; }},
                                  }),
          .completion = *bare.cuda_source,
          .columns = puzzle->columns()};
}

Scorer prepare_tensor_repair(const Record& record, const TaskColumns& given, const eval::JudgeOptions& options,
                             eval::Sandbox& sandbox) {
  const Record bare = with_bare_cuda(record);
  const auto puzzle = given.empty() ? cuda_puzzle(bare, sandbox) : std::nullopt;
  return repair::repair_scorer(puzzle ? puzzle->columns() : given, options,
                               [bare, &sandbox](const auto& chosen) { return program_scorer(bare, chosen, sandbox); });
}

}  // namespace

extern const Task tensor_repair_task{.name = "repair",
                                     .source = Source::Tensor,
                                     .default_target = "cuda",
                                     .has_one_target = true,
                                     .column_names = repair::kColumnNames,
                                     .options_for = tensor_options_for,
                                     .settle = settle_tensor_repair,
                                     .pose = pose_tensor_repair,
                                     .prepare = prepare_tensor_repair};

}  // namespace kgen
