#include "batch/join.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <filesystem>
#include <unordered_set>

#include "batch/dataset_builder.h"
#include "schemas/data_files.h"
#include "schemas/reader.h"

namespace kgen {
namespace {

// Only what decides the columns and the splits, or is true of every record.
Settings shared_settings(const Settings& own) {
  return {.emit = own.emit,
          .opt_level = own.opt_level,
          .nvidia_arch = own.nvidia_arch,
          .amd_arch = own.amd_arch,
          .split = own.split,
          .warp_version = own.warp_version,
          .backward = own.backward,
          .source = own.source};
}

Settings checked_settings(const std::vector<std::string>& directories) {
  std::optional<Settings> first;
  std::vector<std::string> faults;
  for (const std::string& directory : directories) {
    const Manifest manifest = read_manifest(directory).value();
    if (!first) first = shared_settings(manifest.settings);
    if (const std::string other = describe_differences(shared_settings(manifest.settings), *first); !other.empty())
      faults.push_back(fmt::format("{} was made with other settings than {}: {}", directory, directories[0], other));
    if (!manifest.complete) faults.push_back(directory + " is unfinished: run its command again");
    for (const DataFile& file : manifest.files) {
      if (const auto damage = find_damage(directory, file)) faults.push_back(*damage);
    }
  }
  if (!faults.empty()) throw Error(fmt::format("cannot merge:\n  {}", fmt::join(faults, "\n  ")));
  return first.value();
}

std::string remaking_command(const std::vector<std::string>& directories) {
  std::string command = "kgen merge";
  for (const std::string& directory : directories)
    command += " " + shell_word(std::filesystem::canonical(directory).filename().string());
  return command + " -o dataset";
}

}  // namespace

Manifest join_datasets(const std::vector<std::string>& directories, const std::string& output) {
  DatasetBuilder builder(output, DatasetKind::Joined, checked_settings(directories), remaking_command(directories));
  DatasetWriter& writer = builder.writer();
  std::unordered_set<std::string> ids;
  std::unordered_set<std::uint64_t> generated_structures;
  for (const std::string& directory : directories) {
    const Manifest manifest = read_manifest(directory).value();
    for (const DataFile& file : manifest.files) {
      RecordReader reader(directory + "/" + file.path);
      while (std::optional<Record> record = reader.next()) {
        const Metadata& metadata = record->metadata;
        if (!ids.insert(record->id).second ||
            (!metadata.origin && !generated_structures.insert(metadata.structure).second)) {
          ++writer.manifest().duplicates;
          continue;
        }
        if (!record->examples) record->examples.emplace();
        std::string text;
        append_record(text, *record);
        if (text.size() > kLongestLine) {
          ++writer.manifest().rejects[kRecordTooLarge];
        } else {
          writer.add_record(text, writer.records(), metadata.structure, metadata.category);
        }
      }
    }
  }
  return builder.finish();
}

}  // namespace kgen
