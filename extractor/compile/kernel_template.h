// Turns a CPU kernel that is a `template <bool wp_linear_contiguous>` into one plain entry point.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "extractor/compile/compiler.h"

namespace kgen::compile {

// The function `name` with the parameter fixed to false, line for line, so that Clang builds it once and can withdraw
// it. Nothing if the text does not begin as Warp's does.
std::optional<std::string> general_instantiation(const std::string& name, std::string_view forward);

// A plain function that follows the template, has its name, and picks an instantiation as Warp's entry point does.
std::string dispatcher(const CompileRequest& request, std::string_view bounds_type);

}  // namespace kgen::compile
