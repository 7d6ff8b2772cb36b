// manifest.json, which describes a dataset, and checkpoint.json, from which a job resumes.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "schemas/settings.h"
#include "support/error.h"

namespace kgen {

// Raise this only for a change that earlier releases would misread, and keep reading every earlier version.
inline constexpr int kFormatVersion = 1;

inline constexpr const char* kManifestFile = "manifest.json";
inline constexpr const char* kCheckpointFile = "checkpoint.json";
inline constexpr const char* kRejectsFile = "rejects.jsonl";
inline constexpr const char* kCardFile = "README.md";

// A file of a later format, which must not be mistaken for a damaged one.
class NewerFormat : public Error {
 public:
  using Error::Error;
};

enum class DatasetKind : std::uint8_t { Generated, Merged, Extracted, Joined };

// When a job is done: at this many records, or at the first record that reaches this many bytes. One is zero.
struct Goal {
  std::uint64_t records = 0;
  std::uint64_t bytes = 0;

  bool operator==(const Goal&) const = default;
};

// One of `count` parts of a job: the kernels whose index leaves the remainder `index`.
struct Shard {
  std::uint64_t index = 0;
  std::uint64_t count = 1;

  bool operator==(const Shard&) const = default;
};

// A JSONL file, or a folder of one-record files, which counts as those files joined in the order of their names.
struct DataFile {
  std::string path;  // From the dataset directory.
  Split split = Split::Train;
  std::uint64_t records = 0;
  std::uint64_t bytes = 0;
  std::uint64_t first_index = 0;
  std::uint64_t checksum = 0;  // XXH3, 64 bits.

  bool is_folder() const { return !path.ends_with(".jsonl"); }
  bool operator==(const DataFile&) const = default;
};

// A kernel of a user's project that did not become a record.
struct RefusedKernel {
  std::string file;
  int line = 0;
  std::string kernel;
  std::string reason;
  std::string message;
};

using Counts = std::map<std::string, std::uint64_t, std::less<>>;

struct Manifest {
  DatasetKind kind = DatasetKind::Generated;
  bool complete = false;
  std::vector<std::string> kgen_versions;  // Each one that has written to the dataset.
  std::string command;                     // Remakes the dataset.
  Settings settings;
  Goal goal;                     // Of the whole job, not of this shard.
  Shard shard;                   // For a merged dataset, `count` parts went into it.
  std::uint64_t next_index = 0;  // Where a generated dataset goes on.
  std::uint64_t duplicates = 0;
  Counts categories;
  Counts rejects;  // By reason.
  std::vector<DataFile> files;
  std::optional<DataFile> rejects_file;
  std::vector<RefusedKernel> refusals;

  std::uint64_t records() const;
  std::uint64_t records(Split split) const;
  std::uint64_t bytes() const;
  std::uint64_t rejected() const;
  std::uint64_t attempts() const { return records() + duplicates + rejected(); }
  std::vector<DataFile> all_files() const;  // With the rejects file.
};

struct Checkpoint {
  Manifest manifest;
  std::string output;  // The dataset directory, from the checkpoint directory.
  std::uint64_t structures = 0;
  std::uint64_t structures_checksum = 0;
  // When each file was last written, in nanoseconds. A file that still has this time is not read again on resuming.
  std::map<std::string, std::int64_t> modified;
};

std::string to_json(const Manifest& manifest);
std::string to_json(const Checkpoint& checkpoint);

// Nothing if the directory has no such file. Throw Error, naming the file and the field, if it is damaged.
std::optional<Manifest> read_manifest(const std::string& directory);
std::optional<Checkpoint> read_checkpoint(const std::string& directory);

// Applies a config file, or the settings of a manifest. Throws UsageError.
void apply_config(Settings& settings, const std::string& path);

// The same for the JSON of a config. Throws Error.
void apply_config_text(Settings& settings, std::string_view text);

// README.md: the Hugging Face dataset card.
std::string dataset_card(const Manifest& manifest);

}  // namespace kgen
