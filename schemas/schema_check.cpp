#include "schemas/schema_check.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <regex>
#include <set>
#include <string_view>

#include "support/error.h"
#include "support/ranges.h"
#include "support/utf8.h"

namespace kgen {
namespace {

using nlohmann::json;

// A value and the way to it, which is spelled out only for a fault.
struct Field {
  const json& value;
  const Field* parent = nullptr;
  std::string_view key = {};
  std::size_t index = 0;
};

struct SchemaCheck {
  const json& root;
  std::vector<std::string> faults = {};
};

std::string name_of_field(const Field& field) {
  if (field.parent == nullptr) return "";
  const std::string above = name_of_field(*field.parent);
  if (field.parent->value.is_array()) return fmt::format("{}[{}]", above, field.index);
  return fmt::format("{}{}{}", above, above.empty() ? "" : ".", field.key);
}

void add_schema_fault(SchemaCheck& check, const Field& field, std::string problem) {
  if (!field.value.is_structured()) {
    const std::string text = field.value.dump(-1, ' ', true);
    problem += fmt::format(" Found {:.40}{}.", text, text.size() > 40 ? "..." : "");
  }
  check.faults.push_back(field.parent == nullptr ? problem : name_of_field(field) + ": " + problem);
}

bool has_json_type(const json& value, const json& type) {
  if (type.is_array()) return std::ranges::any_of(type, [&](const json& one) { return has_json_type(value, one); });
  const auto& name = type.get_ref<const std::string&>();
  return name == "integer" ? value.is_number_integer() : name == value.type_name();
}

bool matches_pattern(const std::string& text, const std::string& pattern) {
  thread_local std::map<std::string, std::regex> compiled;
  return std::regex_search(text, compiled.try_emplace(pattern, pattern).first->second);
}

// Counts no further than `enough`, since a field may hold a megabyte of code.
std::size_t count_characters(std::string_view utf8, std::size_t enough) {
  return count_code_points(utf8.substr(0, 4 * enough));
}

void check_field(SchemaCheck& check, const json& schema, const Field& field);

// What the field's own value lacks, by a keyword that holds no schemas; or nothing.
std::string unmet_limit(std::string_view keyword, const json& limit, const json& value) {
  const auto unless = [&](bool is_met, std::string_view before, std::string_view after = "") {
    return is_met ? "" : fmt::format("Expected {}{}{}.", before, limit.dump(), after);
  };
  const auto characters = [&] { return count_characters(value.get_ref<const std::string&>(), limit.get<int>() + 1); };
  if (keyword == "type") return unless(has_json_type(value, limit), "the type ");
  if (keyword == "const") return unless(value == limit, "");
  if (keyword == "enum") return unless(contains(limit, value), "one of ");
  if (keyword == "minimum") return unless(!value.is_number() || value.get<double>() >= limit, "at least ");
  if (keyword == "minLength") return unless(!value.is_string() || characters() >= limit, "a length of at least ");
  if (keyword == "maxLength") return unless(!value.is_string() || characters() <= limit, "a length of at most ");
  if (keyword == "pattern") return unless(!value.is_string() || matches_pattern(value, limit), "a match of ");
  if (keyword == "minItems") return unless(!value.is_array() || value.size() >= limit, "at least ", " items");
  if (keyword == "maxItems") return unless(!value.is_array() || value.size() <= limit, "at most ", " items");
  if (keyword == "maxProperties") return unless(!value.is_object() || value.size() <= limit, "at most ", " keys");
  if (keyword == "uniqueItems") {
    const bool repeats = value.is_array() && std::set<json>(value.begin(), value.end()).size() < value.size();
    return limit == true && repeats ? "Expected no item twice." : "";
  }
  static const std::set<std::string_view> kOthers = {
      "$schema", "title",    "description",  "contentEncoding", "definitions",
      "items",   "required", "dependencies", "properties",      "additionalProperties"};
  if (!kOthers.contains(keyword)) throw InternalError(fmt::format("the schema keyword {} is not implemented", keyword));
  return "";
}

const json& member_or_null(const json& object, std::string_view key) {
  static const json kNull;
  const auto found = object.find(key);
  return found == object.end() ? kNull : *found;
}

void check_members(SchemaCheck& check, const json& schema, const Field& field) {
  const auto require = [&](const json& keys, const std::string& reason) {
    for (const std::string key : keys) {
      if (field.value.contains(key)) continue;
      add_schema_fault(check, field, fmt::format("Missing required property '{}'{}.", key, reason));
    }
  };
  require(member_or_null(schema, "required"), "");
  for (const auto& [key, value] : field.value.get_ref<const json::object_t&>()) {
    const json& companions = member_or_null(member_or_null(schema, "dependencies"), key);
    if (!companions.is_null()) require(companions, fmt::format(", which goes with '{}'", key));
    const json& named = member_or_null(member_or_null(schema, "properties"), key);
    const json& rule = named.is_null() ? member_or_null(schema, "additionalProperties") : named;
    if (rule.is_object()) check_field(check, rule, {.value = value, .parent = &field, .key = key});
    if (rule == false) add_schema_fault(check, field, fmt::format("Unknown property '{}'.", key));
  }
}

void check_field(SchemaCheck& check, const json& schema, const Field& field) {
  if (const json& reference = member_or_null(schema, "$ref"); !reference.is_null()) {
    return check_field(check, check.root.at(json::json_pointer(reference.get<std::string>().substr(1))), field);
  }
  // One fault a value. So "maxLength" also keeps a long text from "pattern", which recurses for each character.
  for (const auto& [keyword, limit] : schema.get_ref<const json::object_t&>()) {
    if (std::string problem = unmet_limit(keyword, limit, field.value); !problem.empty()) {
      add_schema_fault(check, field, std::move(problem));
      break;
    }
  }
  if (field.value.is_object()) check_members(check, schema, field);
  if (!field.value.is_array()) return;
  const json& items = member_or_null(schema, "items");
  for (std::size_t index = 0; !items.is_null() && index < field.value.size(); ++index) {
    check_field(check, items, {.value = field.value[index], .parent = &field, .index = index});
  }
}

}  // namespace

std::vector<std::string> check_against_schema(const json& schema, const json& document) {
  SchemaCheck check{schema};
  check_field(check, schema, {document});
  return std::move(check.faults);
}

}  // namespace kgen
