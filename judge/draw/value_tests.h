// Tests with values that a record's examples lack: large floats, wide and negative integers, NaN and infinity.
#pragma once

#include <vector>

#include "judge/draw/reference.h"
#include "judge/sandbox/trial.h"

namespace kgen::eval {

// Each is the model with other values.
std::vector<Test> make_value_tests(Reference& reference, const Launch& model, const TestOrder& order);

}  // namespace kgen::eval
