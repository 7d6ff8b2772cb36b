#include "schemas/json_schema.h"

#include <map>
#include <nlohmann/json.hpp>

// Says that these do not convert to JSON. Left to find out, nlohmann::json calls their begin() before Valijson 1.0 has
// defined its result, which is an error with newer standard libraries.
#ifdef KGEN_VALIJSON_1_0
namespace valijson::adapters {
class NlohmannJsonArray;
class NlohmannJsonObject;
}  // namespace valijson::adapters
template <>
struct nlohmann::adl_serializer<valijson::adapters::NlohmannJsonArray> {};
template <>
struct nlohmann::adl_serializer<valijson::adapters::NlohmannJsonObject> {};
#endif

#include <valijson/adapters/nlohmann_json_adapter.hpp>
#include <valijson/schema.hpp>
#include <valijson/schema_parser.hpp>
#include <valijson/validator.hpp>

#include "support/error.h"

namespace kgen {
namespace {

using nlohmann::json;
using valijson::adapters::NlohmannJsonAdapter;

constexpr int kDeepestNesting = 64;

json embedded_schema(std::string_view file_name) {
  static const std::map<std::string_view, std::string_view> texts = {
#include "embedded_schemas.inc"
  };
  json schema = json::parse(texts.at(file_name));
  // Valijson cannot follow a relative reference to another file. Only the checkpoint's schema has one.
  if (schema["properties"].contains("manifest")) schema["properties"]["manifest"] = {{"type", "object"}};
  return schema;
}

struct ParsedSchema {
  explicit ParsedSchema(std::string_view file_name) {
    const json document = embedded_schema(file_name);
    valijson::SchemaParser().populateSchema(NlohmannJsonAdapter(document), schema);
  }

  valijson::Schema schema;
};

const valijson::Schema& parsed(Schema schema) {
  static const ParsedSchema schemas[] = {
      ParsedSchema("record.schema.json"),
      ParsedSchema("legacy_record.schema.json"),
      ParsedSchema("manifest.schema.json"),
      ParsedSchema("checkpoint.schema.json"),
  };
  return schemas[static_cast<int>(schema)].schema;
}

// From Valijson's {"<root>", "[examples]", "[0]", "[dim]"} to "examples[0].dim".
std::string field_name(const std::vector<std::string>& context) {
  std::string name;
  for (std::size_t depth = 1; depth < context.size(); ++depth) {
    const std::string& step = context[depth];
    if (step.find_first_not_of("[0123456789]") == std::string::npos) {
      name += step;
    } else {
      name += (name.empty() ? "" : ".") + step.substr(1, step.size() - 2);
    }
  }
  return name;
}

void keep_known_keys(json& object, const json& known) {
  if (!object.is_object()) return;
  std::erase_if(object.get_ref<json::object_t&>(),
                [&](const auto& item) { return item.second.is_null() || !known.contains(item.first); });
}

// Valijson says what is wrong but not what it found.
std::string found_at(const json& document, const std::vector<std::string>& context) {
  const json* value = &document;
  for (std::size_t depth = 1; depth < context.size(); ++depth) {
    const std::string key = context[depth].substr(1, context[depth].size() - 2);
    if (!value->is_array() && !value->contains(key)) return "";
    value = value->is_array() ? &value->at(std::stoul(key)) : &value->at(key);
  }
  if (value->is_structured()) return "";
  const std::string text = value->dump(-1, ' ', true);
  return " Found " + (text.size() > 40 ? text.substr(0, 40) + "..." : text) + ".";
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
  thread_local valijson::Validator validator;  // It caches regular expressions.
  valijson::ValidationResults results;
  if (validator.validate(parsed(schema), NlohmannJsonAdapter(document), &results)) return {};
  std::vector<std::string> faults;
  for (const auto& [context, description] : results) {
    if (description.starts_with("Failed to validate")) continue;  // Repeats a fault at each level above it.
    const std::string field = field_name(context);
    faults.push_back((field.empty() ? "" : field + ": ") + description + found_at(document, context));
  }
  if (faults.empty()) faults.emplace_back("does not match its schema");
  return faults;
}

std::vector<std::string> record_faults(Schema schema, std::string_view text, bool allow_columns) {
  json record = parse_json(text);
  if (allow_columns) {
    static const json known = embedded_schema("record.schema.json");
    keep_known_keys(record, known["properties"]);
    if (record.contains("metadata"))
      keep_known_keys(record["metadata"], known["definitions"]["metadata"]["properties"]);
  }
  return schema_faults(schema, record);
}

}  // namespace kgen
