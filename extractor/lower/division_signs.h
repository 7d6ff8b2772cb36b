// Warp's `%` rounds towards zero, as its integer `//` once did. That differs from Python only for a negative operand.
#pragma once

#include <unordered_map>

#include "extractor/lower/ir.h"

namespace kgen::lower {

// Where each such operation is written, by its result.
using Divisions = std::unordered_map<const ir::Variable*, SourceLocation>;

// Warns of the first of them that may have a negative operand.
void warn_of_negative_operands(const Divisions& divisions, ir::Module& module);

}  // namespace kgen::lower
