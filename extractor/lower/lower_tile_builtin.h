// The wp.tile_* builtins. Their result types depend on the values of constant arguments.
#pragma once

#include "extractor/lower/context.h"

namespace kgen::lower {

Operand call_tile_builtin(Context& context, std::string_view name, const Arguments& arguments);

}  // namespace kgen::lower
