#pragma once

#include <string>
#include <string_view>

namespace kgen::cuda {

// The program, with what nvcc accepts and Clang does not spelt as Clang wants it. Each line stays where it is.
std::string spelt_for_clang(std::string_view text);

}  // namespace kgen::cuda
