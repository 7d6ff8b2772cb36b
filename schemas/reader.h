// Streams records from a dataset directory, a file of records, or a folder of such files.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "schemas/record.h"
#include "schemas/settings.h"

namespace kgen {

struct Place {
  std::string file;
  std::uint64_t line = 0;      // From 1.
  std::optional<Split> split;  // From the name of the file or its folder, such as train-00000 or test.

  std::string text() const { return file + ":" + std::to_string(line); }
};

// Of text that may be too broken to parse: the first source whose program field it names.
std::optional<Source> mentioned_source(std::string_view text);

// Nothing for a .json file that is no record at all, such as a summary. Throws Error, naming the place.
std::optional<Record> parse_record_at(std::string_view text, const Place& place);

// Files are read in the order of their names. A BOM, CRLF and blank lines are accepted.
// Memory holds one record, or one JSON list of them, and the names in one folder.
class RecordReader {
 public:
  // Throws Error if nothing is at the path.
  explicit RecordReader(const std::string& path);
  RecordReader(RecordReader&&) noexcept;
  RecordReader& operator=(RecordReader&&) noexcept;
  ~RecordReader();

  // Nothing at the end. Throws Error, naming file, line and field, for a bad record; reading can go on after it.
  std::optional<Record> next();

  // The next record's JSON without its last newline, to parse_record() on another thread. Valid until the next call.
  std::optional<std::string_view> next_text();

  // Where the last record came from.
  const Place& place() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace kgen
