// Picks a real kernel's examples among launches that Warp has run.
#pragma once

#include <span>

#include "extractor/run/executor.h"
#include "extractor/run/runner.h"

namespace kgen::run {

// Up to four that are sound and give Warp's results here too. Each is the earliest of those that take the most new
// branches. If there is none, the rejection is that of the first launch. An output of NaN was not seen, and is not
// compared.
RunOutcome pick_observed(Executor& executor, std::span<const Example> observed);

}  // namespace kgen::run
