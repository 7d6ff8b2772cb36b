// Why a kernel that Warp accepts gets no MLIR or AMD assembly. Manifests count by these names, so they never change.
#pragma once

#include <string_view>

#include "language/diagnostics.h"

namespace kgen::reason {

inline constexpr std::string_view kMlirTiles = "mlir_tiles";
inline constexpr std::string_view kMlirUnsupportedBuiltin = "mlir_unsupported_builtin";
inline constexpr std::string_view kMlirUnsupportedType = "mlir_unsupported_type";
inline constexpr std::string_view kMlirUnsupportedFeature = "mlir_unsupported_feature";
inline constexpr std::string_view kMlirInvalid = "mlir_invalid";
inline constexpr std::string_view kAmdgcnError = "amdgcn_error";

}  // namespace kgen::reason
