// What the tasks for tensor records have in common.
#pragma once

#include <string>
#include <string_view>

#include "judge/tensor_judge.h"
#include "tasks/task.h"

namespace kgen {

PromptOptions tensor_options_for(const eval::Language& target);

// As Task::settle, with the template for options that give none.
void settle_tensor_options(PromptOptions& options, std::string_view usual_prompt);

// As Task::pose.
Exercise pose_tensor_record(const Record& record, const PromptOptions& settled);

Scorer tensor_scorer(const Record& record, const eval::JudgeOptions& options, eval::Sandbox& sandbox,
                     eval::TensorJudge::Aim aim);

}  // namespace kgen
