#pragma once

#include <string_view>

namespace kgen {

// The Warp release whose output kgen reproduces.
inline constexpr std::string_view kWarpVersion = "1.17.0";

std::string_view kgen_version();

}  // namespace kgen
