// A kernel's Python without the bodies of its functions.
#pragma once

#include <string>
#include <string_view>

namespace kgen::exporting {

// Its imports, constants, classes and signatures, in order. Comments and docstrings are left out.
std::string outline_of(std::string_view python_source);

}  // namespace kgen::exporting
