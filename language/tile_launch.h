// Nothing in a kernel with tiles says how it is launched. Its last index may name a block, or a thread within one.
#pragma once

#include "language/syntax.h"

namespace kgen {

// Whether the last index differs within a block, since each thread brings a value of its own to a tile or takes one.
bool has_values_per_thread(const syntax::Tree& tree);

}  // namespace kgen
