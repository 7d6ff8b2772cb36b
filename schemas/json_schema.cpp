#include "schemas/json_schema.h"

#include <map>
#include <nlohmann/json.hpp>

#include "schemas/schema_check.h"
#include "support/error.h"

namespace kgen {
namespace {

using nlohmann::json;

constexpr int kDeepestNesting = 64;

json embedded_schema(std::string_view file_name) {
  static const std::map<std::string_view, std::string_view> texts = {
#include "embedded_schemas.inc"
  };
  json schema = json::parse(texts.at(file_name));
  // The manifest within a checkpoint is checked as it is read, so that a newer format is reported as such.
  if (schema["properties"].contains("manifest")) schema["properties"]["manifest"] = {{"type", "object"}};
  return schema;
}

const json& parsed(Schema schema) {
  static const json schemas[] = {
      embedded_schema("record.schema.json"),        embedded_schema("tensor_record.schema.json"),
      embedded_schema("legacy_record.schema.json"), embedded_schema("manifest.schema.json"),
      embedded_schema("checkpoint.schema.json"),
  };
  return schemas[static_cast<int>(schema)];
}

void keep_known_keys(json& object, const json& known) {
  if (!object.is_object()) return;
  std::erase_if(object.get_ref<json::object_t&>(),
                [&](const auto& item) { return item.second.is_null() || !known.contains(item.first); });
}

}  // namespace

json parse_json(std::string_view text, bool allow_comments) {
  const auto limit_depth = [](int depth, json::parse_event_t, json&) {
    if (depth > kDeepestNesting) throw Error("JSON nested more than " + std::to_string(kDeepestNesting) + " deep");
    return true;
  };
  try {
    return json::parse(text, limit_depth, true, allow_comments);
  } catch (const json::exception& error) {
    // Without the library's own prefix, and without its quotation of what may be a very long token.
    std::string_view message = error.what();
    message.remove_prefix(message.find(' ') + 1);
    throw Error("not valid JSON: " + std::string(message.substr(0, message.find("; last read"))));
  }
}

std::vector<std::string> schema_faults(Schema schema, const json& document) {
  return check_against_schema(parsed(schema), document);
}

std::vector<std::string> record_faults(Schema schema, std::string_view text, bool allow_columns) {
  json record = parse_json(text);
  if (allow_columns) {
    const json& known = parsed(schema == Schema::LegacyRecord ? Schema::Record : schema);
    keep_known_keys(record, known["properties"]);
    if (record.contains("metadata"))
      keep_known_keys(record["metadata"], known["definitions"]["metadata"]["properties"]);
    if (schema == Schema::TensorRecord && record.contains("examples") && record["examples"].is_array()) {
      for (json& example : record["examples"]) keep_known_keys(example, known["definitions"]["example"]["properties"]);
    }
  }
  return schema_faults(schema, record);
}

}  // namespace kgen
