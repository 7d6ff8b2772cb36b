// Foresees whether Warp's backward code for a program will be its derivative.
#pragma once

#include "generators/builder/program.h"
#include "generators/policy.h"

namespace kgen::gen {

// A guess, to save running hopeless kernels. Finite differences have the last word.
bool differentiates_well(const Program& program, const Policy& policy);

}  // namespace kgen::gen
