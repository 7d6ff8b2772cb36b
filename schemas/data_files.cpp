#include "schemas/data_files.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>

#include "support/hash.h"
#include "support/threads.h"

namespace kgen {
namespace {

std::vector<std::string> pieces_of(const std::string& directory, const DataFile& file) {
  const std::string path = directory + "/" + file.path;
  return file.is_folder() ? record_files_in(path) : std::vector{path};
}

std::vector<std::string> listed_pieces_of(const std::string& directory, const DataFile& file) {
  std::vector<std::string> pieces = pieces_of(directory, file);
  if (pieces.size() > file.records) pieces.resize(file.records);
  return pieces;
}

std::optional<std::string> find_altered_record(const std::string& directory, const DataFile& folder) {
  for (const std::string& path : listed_pieces_of(directory, folder)) {
    Checksum checksum;
    checksum.add_file(path);
    if (!path.ends_with(hex64(checksum.value()) + ".json")) {
      return path + ": was altered: its checksum is not the one in its name";
    }
  }
  return std::nullopt;
}

}  // namespace

std::string data_file_path(Split split, std::size_t number, FileFormat layout) {
  return fmt::format("data/{}-{:05}{}", name_of(split), number, layout == FileFormat::Jsonl ? ".jsonl" : "");
}

bool is_data_file_name(std::string_view name) {
  if (name.ends_with(".jsonl")) name.remove_suffix(6);
  const std::size_t dash = name.find_last_not_of("0123456789");
  return dash != std::string_view::npos && name[dash] == '-' && name.size() - dash > 5 &&
         find_split(name.substr(0, dash));
}

std::string record_file_name(std::uint64_t index, std::string_view text) {
  return fmt::format("{:012}-{:016x}.json", index, hash64(text));
}

std::vector<std::string> record_files_in(const std::string& folder) {
  static const std::size_t name_length = record_file_name(0, "").size();
  std::vector<std::string> paths;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
    const std::string name = entry.path().filename();
    if (name.size() == name_length && name.starts_with('0') && name.ends_with(".json")) paths.push_back(entry.path());
  }
  std::ranges::sort(paths);
  return paths;
}

Checksum checksum_on_disk(const std::string& directory, const DataFile& file) {
  Checksum checksum;
  for (const std::string& path : listed_pieces_of(directory, file)) checksum.add_file(path, file.bytes);
  return checksum;
}

std::optional<FileState> state_on_disk(const std::string& directory, const DataFile& file) {
  std::optional<FileState> state;
  for (const std::string& path : pieces_of(directory, file)) {
    struct stat status{};
    if (stat(path.c_str(), &status) != 0) continue;
    const FileState sum = state.value_or(FileState{});
    const std::int64_t modified = status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec;
    state = {sum.bytes + status.st_size, std::max(sum.modified, modified)};
  }
  return state;
}

std::optional<std::string> find_damage(const std::string& directory, const DataFile& file, DamageCheck check) {
  const std::string path = directory + "/" + file.path;
  const std::optional<FileState> state = state_on_disk(directory, file);
  if (!state) return path + ": is missing";
  const bool right_size = state->bytes == file.bytes || (check.tail_allowed && state->bytes > file.bytes);
  if (right_size) {
    if (state->modified == check.known_good_time) return std::nullopt;
    if (checksum_on_disk(directory, file).value() == file.checksum) return std::nullopt;
  }
  if (file.is_folder()) {
    if (auto altered = find_altered_record(directory, file)) return altered;
  }
  if (right_size) return path + ": was altered: its checksum is not the manifest's";
  return fmt::format("{}: was {}: it has {} bytes, and the manifest lists {}", path,
                     state->bytes < file.bytes ? "truncated" : "added to", state->bytes, file.bytes);
}

std::optional<Manifest> checked_manifest(const std::string& path, int jobs) {
  const bool is_dataset =
      std::filesystem::is_directory(path + "/data") || std::filesystem::exists(path + "/" + kCheckpointFile);
  std::optional<Manifest> manifest = is_dataset ? read_manifest(path) : std::nullopt;
  if (!manifest) return std::nullopt;
  std::vector<std::string> damage(manifest->files.size());
  parallel_for(jobs, damage.size(), [&](std::size_t index) {
    damage[index] = find_damage(path, manifest->files[index], {.tail_allowed = !manifest->complete}).value_or("");
  });
  std::erase(damage, "");
  if (damage.empty()) return manifest;
  throw Error(
      fmt::format("{0} is damaged: its files are not those that its manifest lists:\n  {1}\n"
                  "If you changed them on purpose, name {0}/data instead.",
                  path, fmt::join(damage, "\n  ")));
}

}  // namespace kgen
