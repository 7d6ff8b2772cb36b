// The builtins that multiply, factorise and solve with tiles.
#pragma once

#include "extractor/lower/context.h"

namespace kgen::lower {

// Nothing if the name is that of another builtin.
std::optional<Operand> call_tile_algebra(Context& context, std::string_view name, const Arguments& arguments);

}  // namespace kgen::lower
