// The JSON text of a file of records, however it is packed.
#pragma once

#include <functional>
#include <span>
#include <string>

namespace kgen {

// Fills the start of the buffer, and returns how much. Zero is the end. Throws Error, naming the file.
using ByteSource = std::function<std::size_t(std::span<char>)>;

// By its extension, in any letter case: .json or .jsonl, either with .gz or .zst, or .parquet.
bool is_record_file(const std::string& name);
bool is_json_file(const std::string& name);  // Which, unlike the others, may be one record on many lines.

// A Parquet or Arrow file comes as JSON Lines.
ByteSource open_bytes(const std::string& path);

}  // namespace kgen
