// Warp's own words for some of the errors that lowering finds. scripts/checks/repair.py compares them with Warp's.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "language/diagnostics.h"

namespace kgen::repair {

// Such as "line 4: Input types must be the same, got ['float32', 'int32']". None where kgen is not sure of them.
std::optional<std::string> warp_error_for(const Refusal& refusal, std::string_view code);

}  // namespace kgen::repair
