// Given a tensor program, write it in CUDA. The judge compiles and runs the answer.
#include "tasks/tensor_prompt.h"

namespace kgen {

extern const Task tensor_translate_task{
    .name = "translate",
    .source = Source::Tensor,
    .default_target = "cuda",
    .has_one_target = true,
    .options_for = tensor_options_for,
    .settle =
        [](PromptOptions& options) {
          settle_tensor_options(options, "Translate this program from {from} to {to}.\n\n{fenced_code}\n{interface}");
        },
    .pose = [](Record& record, const PromptOptions& options,
               eval::Sandbox&) { return pose_tensor_record(record, options); },
    .prepare =
        [](const Record& record, const TaskColumns&, const eval::JudgeOptions& options, eval::Sandbox& sandbox) {
          return tensor_scorer(record, options, sandbox, eval::TensorJudge::Aim::Right);
        }};

}  // namespace kgen
