// Tests with values that a record's examples lack: large floats, wide and negative integers, NaN and infinity.
#pragma once

#include <span>
#include <vector>

#include "judge/draw/reference.h"
#include "judge/sandbox/trial.h"

namespace kgen::eval {

// Each is the model with other values. Where the model hides a wide integer from the outputs, the others are tried.
std::vector<Test> make_value_tests(Reference& reference, const Launch& model, std::span<const Launch* const> others,
                                   const TestOrder& order);

}  // namespace kgen::eval
