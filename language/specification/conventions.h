// What a kernel's steps leave unsaid, and its reader cannot guess.
#pragma once

#include <string>

#include "language/dialect.h"
#include "language/syntax.h"

namespace kgen::specification {

// Appends a paragraph, if the source has anything that needs one.
void append_conventions(std::string& out, const syntax::Tree& tree, const Dialect& dialect);

}  // namespace kgen::specification
