// Rules for values that both tables of operations use.
#pragma once

#include "generators/builder/operations.h"

namespace kgen::gen {

constexpr Operation with_outputs(Operation operation, int first_output) {
  operation.first_output = first_output;
  return operation;
}

inline Estimate first(Application& call) { return call[0]; }
inline Estimate unit(Application&) { return Estimate::around_zero(1.1, 0.55); }
// A guard against bad numbers is true to its purpose even if the inputs that are drawn never trip it.
inline Estimate yes_or_no(Application&) { return Estimate::between(0, 1); }

}  // namespace kgen::gen
