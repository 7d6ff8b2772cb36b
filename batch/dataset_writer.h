// Appends records to a dataset's files, and keeps its manifest in step.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "schemas/manifest.h"
#include "support/checksum.h"

namespace kgen {

class DatasetWriter {
 public:
  // Goes on from the end of the manifest's files, which must hold exactly what it lists.
  DatasetWriter(std::string directory, Manifest manifest);

  // `text` is what append_record() or append_rejected_kernel() gave.
  void add_record(std::string_view text, std::uint64_t index, std::uint64_t structure, std::string_view category);
  void add_reject(std::string_view text, std::uint64_t index, std::string_view reason);

  std::uint64_t records() const { return records_; }
  std::uint64_t bytes() const { return bytes_; }

  // Its checksums are right after flush().
  Manifest& manifest() { return manifest_; }

  // Hands all that was added to the system, and returns the files that have changed since the last call.
  std::vector<DataFile> flush();

 private:
  // The file that a split, or the rejects, are being appended to.
  struct Tail {
    std::size_t position = 0;  // In manifest_.files; unused for the rejects.
    std::size_t files = 0;     // How many the split has.
    std::optional<Checksum> checksum;
    std::string buffer;
  };

  bool is_full(const DataFile& file) const;
  void append(Tail& tail, DataFile& file, std::string_view text, std::uint64_t index);
  void write_buffer(Tail& tail, DataFile& file);

  std::string directory_;
  Manifest manifest_;
  std::uint64_t records_;
  std::uint64_t bytes_;
  std::array<Tail, kSplits.size()> tails_;
  Tail rejects_;
  std::set<std::string> changed_;
};

// Waits until these files are on disk, so that a manifest that lists them can be written.
void sync_files(const std::string& directory, const std::vector<DataFile>& files);

// Writes the manifest and the card. A card that someone has edited is left as it is.
void write_description(const std::string& directory, const Manifest& manifest);
bool card_was_edited(const std::string& directory);

// The paths, from the directory, of files that have the names of a dataset's but are not in the manifest.
std::vector<std::string> unlisted_files(const std::string& directory, const Manifest& manifest);

// Removes what a killed job wrote after this manifest.
void remove_unlisted(const std::string& directory, const Manifest& manifest);

}  // namespace kgen
