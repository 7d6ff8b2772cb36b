// Counts and lists for the reports that are written with a JsonWriter.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <utility>

#include "schemas/json_writer.h"

namespace kgen {

// Adds keys to the object that is open.
inline void write_counts(JsonWriter& json, std::initializer_list<std::pair<std::string_view, std::uint64_t>> counts) {
  for (const auto& [name, count] : counts) json.key(name).integer(static_cast<std::int64_t>(count));
}

void write_count_object(JsonWriter& json, const auto& counts) {
  json.begin_object();
  for (const auto& [name, count] : counts) write_counts(json, {{name, count}});
  json.end_object();
}

void write_strings(JsonWriter& json, const auto& texts) {
  json.begin_array();
  for (const auto& text : texts) json.string(text);
  json.end_array();
}

}  // namespace kgen
