#pragma once

#include <functional>

#include "cuda/attempt.h"

namespace kgen::cuda {

// Runs the program. Where it has read an unset value, or decided on one that another thread may change, runs it again
// with that left to another chance, and finds a fault only if the result differs.
using Attempter = std::function<Attempt(Chances)>;
Run reach_verdict(const Attempter& attempt);

}  // namespace kgen::cuda
