// The names of the files below data/, and checking them against the manifest.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "schemas/manifest.h"
#include "support/checksum.h"

namespace kgen {

// "data/train-00003.jsonl", or the folder "data/train-00003".
std::string data_file_path(Split split, std::size_t number, FileFormat layout);
bool is_data_file_name(std::string_view name);

// A one-record file is named by its index and its own checksum, so that the manifest need not list millions of them.
std::string record_file_name(std::uint64_t index, std::string_view text);

// The paths of a folder's one-record files, in order. None if the folder is missing.
std::vector<std::string> record_files_in(const std::string& folder);

// Of as much of the file as the manifest lists.
Checksum checksum_on_disk(const std::string& directory, const DataFile& file);

struct FileState {
  std::uint64_t bytes = 0;
  std::int64_t modified = 0;  // In nanoseconds.
};

// Nothing if the file is missing.
std::optional<FileState> state_on_disk(const std::string& directory, const DataFile& file);

struct DamageCheck {
  bool tail_allowed = false;                    // A job that was killed leaves more than it had listed.
  std::optional<std::int64_t> known_good_time;  // If it was last written at this time, only its size is checked.
};

// How the file differs from its entry in the manifest, starting with its path, if it does.
std::optional<std::string> find_damage(const std::string& directory, const DataFile& file, DamageCheck check = {});

// The manifest of a dataset that is about to be read, or nothing for other records. Reads every data file, and throws
// Error, naming each that differs from its entry.
std::optional<Manifest> checked_manifest(const std::string& path, int jobs);

}  // namespace kgen
