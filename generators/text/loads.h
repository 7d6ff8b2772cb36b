// Edits to where and how a kernel reads its arrays. None changes what it computes.
#pragma once

#include "generators/builder/program.h"
#include "generators/policy.h"

namespace kgen::gen {

// Whether it is `local = array[...]`, of an array that the kernel does not write.
bool is_plain_load(const Program& program, const Statement& statement);

// Moves each such statement from `begin` to `end` up, as far as its indices and the guards allow.
void hoist_loads(Program& program, int begin, int end, const Weights& weights, RandomStream& random);

// Loads may get locals of their own, come first, or go through a view of a row.
void arrange_loads(Program& program, const Weights& weights, RandomStream& random);

}  // namespace kgen::gen
