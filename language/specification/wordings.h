// What each of Warp's builtins is called in a specification.
#pragma once

#include <cstddef>
#include <string_view>

namespace kgen::specification {

// With $0, $1 and so on for the arguments. Empty if there is no wording for so many.
std::string_view wording_of(std::string_view builtin, std::size_t arguments);

}  // namespace kgen::specification
