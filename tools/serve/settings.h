// The settings of a request. One that would change nothing, or spoil what is asked for, is a UsageError.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>

#include "language/difficulty.h"
#include "schemas/settings.h"
#include "stages/stage.h"

namespace kgen::serve {

Source source_named_in(const nlohmann::json& given);

Settings settings_to_generate(const nlohmann::json& given);
Settings settings_to_lower(const nlohmann::json& given);
Settings settings_for_problems(const nlohmann::json& given, const exporting::Stage& target,
                               std::optional<Difficulty> difficulty);

}  // namespace kgen::serve
