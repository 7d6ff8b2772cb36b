#pragma once

#include "generators/builder/program.h"

namespace kgen::gen {

// The opposite of a condition, for numbers that are not NaN, as a person would write it.
NodeId negation(Program& program, NodeId condition);

}  // namespace kgen::gen
