// Expressions and types as a specification writes them.
#pragma once

#include <string>

#include "language/syntax.h"

namespace kgen::specification {

void append_formula(std::string& out, const syntax::Node& expression);
void append_formulas(std::string& out, syntax::Nodes expressions);  // With commas between them.
void append_type(std::string& out, const syntax::Node& annotation);

// "sqrt" for wp.sqrt(...) and for sqrt(...), and empty for any other node.
std::string_view callee_name(const syntax::Node& call);

}  // namespace kgen::specification
