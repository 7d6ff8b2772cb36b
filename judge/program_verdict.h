// From an answer that holds a whole CUDA program to its verdict.
#pragma once

#include <functional>
#include <string_view>

#include "judge/judge.h"
#include "tensor/exam.h"

namespace kgen::eval {

cuda::Limits program_limits(const JudgeOptions& options);

// Finds the program, and has it marked. The caller says how many tests there were. `reference` decides only `exact`.
Verdict judge_program(std::string_view answer, std::string_view reference,
                      const std::function<tensor::Marks(std::string_view program)>& mark);

}  // namespace kgen::eval
