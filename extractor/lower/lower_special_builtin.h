// Builtins that the table cannot describe: constructors, and calls that Warp folds.
#pragma once

#include "extractor/lower/context.h"

namespace kgen::lower {

std::optional<Operand> call_special(Context& context, std::string_view name, const Arguments& arguments);
int constant_int(Context& context, Operand operand, std::string_view what);
// Some of Warp's builtins happen to take the value's type.
void refuse_value_as_dtype(Context& context, const Operand* dtype);
Type type_argument(Context& context, const Operand* operand);

// A value that is no tuple counts as a tuple of one.
Operands tuple_members(Context& context, Operand operand);

}  // namespace kgen::lower
