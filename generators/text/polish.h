// Edits that a person would make to a first draft. None changes what the kernel computes.
#pragma once

#include "generators/builder/program.h"
#include "generators/policy.h"

namespace kgen::gen {

// Settles where sizes come from, moves steps into helpers, reuses and folds locals, and gathers parameters in structs.
void polish(Program& program, const Policy& policy, RandomStream& random);

// The last edit, since the others expect `wp.tid()` to come first. It goes if nothing reads it, and may move to its
// use.
void place_thread_index(Program& program, const Policy& policy, RandomStream& random);

// Every local and parameter is read, an array is written, and there is an input to depend on.
bool is_whole(const Program& program);

}  // namespace kgen::gen
