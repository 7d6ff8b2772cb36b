#pragma once

#include <string>

namespace kgen {

// What Python's repr() prints for a float: the shortest digits that read back exactly.
std::string python_repr(double value);

}  // namespace kgen
