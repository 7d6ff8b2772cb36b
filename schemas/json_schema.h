// The JSON Schemas of this folder, which are built into kgen.
#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace kgen {

enum class Schema : std::uint8_t { Record, LegacyRecord, Manifest, Checkpoint };

// Throws Error, with the line and column, if the text is not JSON.
nlohmann::json parse_json(std::string_view text, bool allow_comments = false);

// Each way in which the document breaks the schema, as "field: problem". Safe from many threads.
std::vector<std::string> schema_faults(Schema schema, const nlohmann::json& document);
std::vector<std::string> schema_faults_in_text(Schema schema, std::string_view json);

}  // namespace kgen
