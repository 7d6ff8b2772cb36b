// What host code may use of the C and C++ libraries.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "extractor/run/jit.h"

namespace kgen::cuda {

// Of a symbol that a program uses and does not define.
enum class Standing : std::uint8_t { Provided, Missing, Unsupported, Forbidden };

namespace host {

// `library` is the path of the one that has the symbol, or empty.
Standing standing_of(const std::string& symbol, std::string_view library);

// These stand in for the functions whose work grows with a size that they are given, and count it.
std::vector<run::RuntimeSymbol> counted_functions();

}  // namespace host
}  // namespace kgen::cuda
