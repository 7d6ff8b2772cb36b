#pragma once

#include <string_view>

namespace kgen {

std::string_view kgen_version();

}  // namespace kgen
