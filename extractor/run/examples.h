// Decides whether a kernel is worth keeping, and which of its launches show it best.
#pragma once

#include <span>
#include <vector>

#include "extractor/run/executor.h"
#include "extractor/run/runner.h"

namespace kgen::run {

struct Choice {
  RunOutcome outcome;
  bool more_launches_may_help = false;
};

// Picks two of the launches for the executor's kernel. Throws Rejected if any launch shows a fault in the kernel.
Choice choose_examples(Executor& executor, std::span<const Launch> launches);

// Whether the launch passes the checks for an example, but for two: it may change no array, and it may lie on a
// comparison's boundary, where the last bit of an input matters.
bool is_sound(Executor& executor, const Launch& launch);

}  // namespace kgen::run
