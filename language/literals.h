// The values of Python's number and string literals.
#pragma once

#include <string>
#include <string_view>
#include <variant>

#include "language/syntax.h"

namespace kgen {

// Wide enough for every int64 and uint64. Python's own integers have no bound, so overflow is refused.
using Integer = __int128;

namespace syntax {

// True for a well-formed integer or float. Imaginary numbers are left out.
bool is_plain_number(std::string_view text);

// Both throw Refusal for a value that kgen cannot hold exactly.
std::variant<Integer, double> number_value(const Node& number);
std::string string_value(const Node& string);

}  // namespace syntax
}  // namespace kgen
