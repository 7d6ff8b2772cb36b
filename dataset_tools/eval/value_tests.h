// Tests with values that a record's examples lack: large floats, wide and negative integers, NaN and infinity.
#pragma once

#include <vector>

#include "dataset_tools/eval/reference.h"
#include "dataset_tools/eval/trial.h"

namespace kgen::eval {

// Each is the model with other values.
std::vector<Test> make_value_tests(Reference& reference, const Launch& model, const TestOrder& order);

}  // namespace kgen::eval
