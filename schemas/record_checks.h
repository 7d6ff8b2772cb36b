// What can be checked of one record without compiling it. Each fault reads "FIELD: PROBLEM".
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "schemas/manifest.h"

namespace kgen {

struct CheckedRecord {
  std::optional<Record> record;  // None if the text is too broken to read.
  std::vector<std::string> faults;
};

// Outside a dataset a record may have been through a table, which adds columns, and nulls for absent keys.
enum class Strictness : std::uint8_t { AsWritten, AsSaved };

CheckedRecord check_record(std::string_view json, Strictness strictness = Strictness::AsWritten);

// Which optional keys a record has. Arrow needs them to be the same throughout a dataset.
struct RecordShape {
  Targets targets;
  bool examples = false;
  std::optional<bool> origin;  // None where real and generated kernels may mix.
  bool converted = false;
  bool backward = false;
  Source source = Source::Warp;
};

RecordShape shape_of(const Record& record);
RecordShape shape_of(const Manifest& manifest);

void check_shape(const Record& record, const RecordShape& expected, std::vector<std::string>& faults);

}  // namespace kgen
