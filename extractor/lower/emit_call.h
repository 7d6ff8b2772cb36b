// Adding a call to the IR, with the loads and copies that Warp puts around one.
#pragma once

#include "extractor/lower/context.h"

namespace kgen::lower {

// Numbers the results, then gives constants their variables, then loads pointers, all but the first if asked.
Operand emit_call(Context& context, ir::Call call, std::span<const Type> results, const Operands& arguments,
                  bool keep_first_pointer = false);
Variable* emit_call(Context& context, ir::Call call, const Type& result, const Operands& arguments,
                    bool keep_first_pointer = false);
Variable* emit_load(Context& context, Variable* variable);
Operands load_all(Context& context, Operands operands);
Variable* emit_copy(Context& context, Variable* variable);
Variable* copy_if_pointer(Context& context, Variable* variable);

}  // namespace kgen::lower
