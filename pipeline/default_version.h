#pragma once

#include <optional>
#include <string>

#include "schemas/settings.h"

namespace kgen {

// Where the source needs a Warp version and none is named, takes that of the job being resumed, or else that of the
// user's Warp. With none, or an unsupported one, it is the newest, of which stderr is told once.
// Throws UsageError for settings that the source does not take.
void complete_settings(Settings& settings, const std::optional<std::string>& resumed_version = std::nullopt);

}  // namespace kgen
