// Moves statements of the kernel into helpers.
#pragma once

#include "generators/builder/program.h"
#include "generators/policy.h"

namespace kgen::gen {

// The helper returns what later statements read. Nothing changes if it would take or return too much.
void outline(Program& program, Step step, const Policy& policy);

// The kernel's stores, and perhaps all that leads up to them, may go into a helper with no result.
void outline_ending(Program& program, const Policy& policy, RandomStream& random);

}  // namespace kgen::gen
