// Decides whether a kernel is worth keeping, and which of its launches show it best.
#pragma once

#include <optional>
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

// The launch as an example, if it is as sound as those that choose_examples() picks. It need not change an array.
std::optional<Example> sound_example(Executor& executor, const Launch& launch);

}  // namespace kgen::run
