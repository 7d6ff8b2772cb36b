// A kernel in words and mathematics, complete enough to write it from.
#pragma once

#include <string>
#include <string_view>

#include "language/dialect.h"
#include "language/syntax.h"

namespace kgen {

// For a source that lowering accepts. `purpose` is a sentence about the kernel, or empty.
std::string specification_of(const syntax::Tree& tree, std::string_view purpose, const Dialect& dialect);

}  // namespace kgen
