// Calls of @wp.func helpers and of struct constructors.
#pragma once

#include "extractor/lower/context.h"

namespace kgen::lower {

Definition* select_helper(Context& context, Overloads& overloads, const Arguments& arguments);
const ir::Function& lowered_helper(Context& context, Definition& definition);
std::optional<Operand> call_helper(Context& context, Overloads& overloads, const Arguments& arguments);
Operand construct_struct(Context& context, const Type& type, const Arguments& arguments);

}  // namespace kgen::lower
