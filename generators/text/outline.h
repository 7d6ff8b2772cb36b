// Moves statements of the kernel into helpers.
#pragma once

#include "generators/builder/program.h"
#include "generators/policy.h"

namespace kgen::gen {

// Nothing changes if the helper would take too much, or later statements read more than its result.
void outline(Program& program, Step step, const Policy& policy);

// A helper may compute all that the kernel stores. Or one with no result may do the stores, and what leads up to them.
void outline_ending(Program& program, const Policy& policy, RandomStream& random);

}  // namespace kgen::gen
