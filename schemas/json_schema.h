// The JSON Schemas of this folder, which are built into kgen.
#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace kgen {

enum class Schema : std::uint8_t { Record, TensorRecord, LegacyRecord, Manifest, Checkpoint };

// Throws Error, with the line and column, if the text is not JSON.
nlohmann::json parse_json(std::string_view text, bool allow_comments = false);

// Each way in which the document breaks the schema, as "field: problem". Safe from many threads.
std::vector<std::string> schema_faults(Schema schema, const nlohmann::json& document);
// With `allow_columns`, unknown keys and nulls in the record and its metadata are no faults.
std::vector<std::string> record_faults(Schema schema, std::string_view text, bool allow_columns = false);

}  // namespace kgen
