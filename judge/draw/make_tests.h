// Turns launches into tests, by running the reference. Only workers do that.
#pragma once

#include <span>
#include <vector>

#include "extractor/run/executor.h"
#include "judge/sandbox/trial.h"

namespace kgen::eval {

// The executor holds the reference, with probes. The first `stored_count` launches all become tests, or Rejected is
// thrown. A few of the rest do, if they are fair, and so do launches of other sizes and values that are made from them.
std::vector<Test> make_tests(run::Executor& executor, std::span<const Launch> launches, int stored_count,
                             const TestOrder& order);

}  // namespace kgen::eval
