// Says what an answer got wrong, in a form that a model can learn from.
#pragma once

#include <string>

#include "judge/tolerance.h"

namespace kgen::eval {

// The value that is wrong, and of the inputs only what the reference's threads use for it:
// "y[256] is 0, not 3, for dim (1061); x of shape (1061) with x[256] = 1.5; gain = 2".
std::string describe_counterexample(const run::ArgumentLayout& layout, const Test& test, const WrongValue& wrong);

}  // namespace kgen::eval
