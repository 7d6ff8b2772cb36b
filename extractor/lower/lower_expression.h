// Expressions, and the operators in them.
#pragma once

#include "extractor/lower/context.h"

namespace kgen::lower {

Operand static_value(Context& context, const Object& object);
Operand lower_expression(Context& context, const Node& node);

// A global helper named like the operator's builtin, such as `add`, is tried first.
Operand apply_operator(Context& context, Operator op, Operand left, Operand right);

Variable* build_tuple(Context& context, const Operands& members);
Variable* lower_value(Context& context, const Node& node);
Variable* lower_condition(Context& context, const Node& node);

}  // namespace kgen::lower
