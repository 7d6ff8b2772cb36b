// Warp Python as a puzzle shows it, with nothing that points at the fault.
#pragma once

#include <string>
#include <string_view>

#include "language/dialect.h"

namespace kgen::repair {

// Without comments, docstrings, or blank lines inside a definition.
std::string bare_python(std::string_view source);

// A specification in which the local variables have other names, so that it is no second copy of the code.
std::string specification_apart(std::string_view source, std::string_view purpose, const Dialect& dialect);

// Whether the text has, word for word, the side of an assignment or the condition in which the place lies.
bool quotes_place(std::string_view text, std::string_view source, std::string_view place);

}  // namespace kgen::repair
