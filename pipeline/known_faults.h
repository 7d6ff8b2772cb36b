// Fields that an earlier release is known to have got wrong. Whatever hands a field on or trusts it mends it first.
#pragma once

#include <optional>
#include <string>

#include "schemas/record.h"

namespace kgen {

// Before 0.2.0, kgen left the variables of CUDA code unset, and Clang dropped guards from the code of tiles.
// Each record names the release that made it, whichever ones resumed or merged its dataset.
bool may_lack_tile_guards(const Record& record);

// If the field is known to be wrong, derives it again, and checks that on the record's examples. If that fails, the
// field must not be used, and the result says why. Throws Error if a tool is missing. Safe to call from many threads.
[[nodiscard]] std::optional<std::string> mend(Record& record, std::optional<std::string> Record::* field);

}  // namespace kgen
