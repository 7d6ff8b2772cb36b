// Makes Warp's table of builtins part of the grammar, so that a new row needs no rule of its own.
#pragma once

#include <string>

namespace kgen::gen {

// For each overload of a builtin and each choice of types, a rule for the quantity of its name, and a formula such as
// real_call(). For each type, a formula constructed().
std::string table_rules();

}  // namespace kgen::gen
