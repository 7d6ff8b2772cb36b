// Random expressions and conditions, grown from short formulas.
#pragma once

#include <span>

#include "generators/composer/composer.h"

namespace kgen::gen {

// An expression of the first operand's type that uses every operand, and other values at hand.
NodeId random_expression(Composer& composer, std::span<const NodeId> operands, int depth, bool with_math);

// A condition on the value that is likely to go both ways.
NodeId random_condition(Composer& composer, NodeId subject);

// "scalar", "vector", "matrix" or "integer", or null for any other type.
const Role* general_role_for(const Type& type);

}  // namespace kgen::gen
