// Warp's `%` rounds towards zero, as its integer `//` once did. That differs from Python only for a negative operand.
#pragma once

#include <optional>

#include "extractor/lower/ir.h"

namespace kgen::lower {

// For the first of them that may have a negative operand.
std::optional<Warning> negative_operand_warning(const ir::Module& module);

}  // namespace kgen::lower
