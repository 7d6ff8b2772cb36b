// Rewrites that change how a finished kernel is spelled, but not what it computes or how it is called.
#pragma once

#include "generators/builder/program.h"
#include "generators/policy.h"

namespace kgen::gen {

// No rewrite removes a statement that the policy wants.
void respell(Program& program, const Policy& policy, RandomStream& random);

}  // namespace kgen::gen
