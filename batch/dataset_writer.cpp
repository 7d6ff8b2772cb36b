#include "batch/dataset_writer.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "schemas/data_files.h"
#include "schemas/edited_card.h"
#include "support/file.h"
#include "support/hash.h"

namespace kgen {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kBufferBytes = 256 << 10;
constexpr std::string_view kSealStart = "\n<!-- kgen rewrites this card until it is edited: ";

void count(Counts& counts, std::string_view name) {
  auto found = counts.find(name);
  if (found == counts.end()) found = counts.emplace(name, 0).first;
  ++found->second;
}

std::string sealed(std::string_view card) { return fmt::format("{}{}{:016x} -->\n", card, kSealStart, hash64(card)); }

void write_card(const std::string& directory, const Manifest& manifest) {
  const std::string path = directory + "/" + kCardFile;
  if (!card_was_edited(directory)) return replace_file(path, sealed(dataset_card(manifest)));
  const std::string edited = read_file(path);
  if (const std::string card = refreshed_card(edited, manifest); card != edited) replace_file(path, card);
}

// An entry with no records stands for a file that should not be there at all.
void cut_back(const std::string& path, const DataFile& file) {
  if (file.is_folder()) {
    const std::vector<std::string> pieces = record_files_in(path);
    for (std::size_t i = file.records; i < pieces.size(); ++i) fs::remove(pieces[i]);
    if (file.records == 0) rmdir(path.c_str());  // Fails, as it should, if someone keeps other files there.
  } else if (file.records == 0) {
    fs::remove(path);
  } else if (fs::file_size(path) > file.bytes) {
    fs::resize_file(path, file.bytes);
  }
}

}  // namespace

DatasetWriter::DatasetWriter(std::string directory, Manifest manifest)
    : directory_(std::move(directory)),
      manifest_(std::move(manifest)),
      records_(manifest_.records()),
      bytes_(manifest_.bytes()) {
  for (std::size_t position = 0; position < manifest_.files.size(); ++position) {
    Tail& tail = tails_[static_cast<int>(manifest_.files[position].split)];
    tail.position = position;
    ++tail.files;
  }
}

void DatasetWriter::add_record(std::string_view text, std::uint64_t index, std::uint64_t structure,
                               std::string_view category) {
  const Split split = split_of(structure, manifest_.settings.split);
  Tail& tail = tails_[static_cast<int>(split)];
  if (tail.files == 0 || is_full(manifest_.files[tail.position])) {
    if (tail.files > 0) write_buffer(tail, manifest_.files[tail.position]);
    const DataFile file{data_file_path(split, tail.files, manifest_.settings.layout), split, 0, 0, index};
    make_directory(directory_ + "/" + (file.is_folder() ? file.path : "data"));
    tail = {manifest_.files.size(), tail.files + 1};
    manifest_.files.push_back(file);
  }
  append(tail, manifest_.files[tail.position], text, index);
  count(manifest_.categories, category);
  ++records_;
  bytes_ += text.size();
}

void DatasetWriter::add_reject(std::string_view text, std::uint64_t index, std::string_view reason) {
  if (!manifest_.rejects_file) manifest_.rejects_file = {kRejectsFile, Split::Train, 0, 0, index};
  append(rejects_, *manifest_.rejects_file, text, index);
  count(manifest_.rejects, reason);
}

std::vector<DataFile> DatasetWriter::flush() {
  for (Tail& tail : tails_) {
    if (tail.files > 0) write_buffer(tail, manifest_.files[tail.position]);
  }
  if (manifest_.rejects_file) write_buffer(rejects_, *manifest_.rejects_file);
  std::vector<DataFile> files = manifest_.all_files();
  std::erase_if(files, [&](const DataFile& file) { return !changed_.contains(file.path); });
  changed_.clear();
  return files;
}

bool DatasetWriter::is_full(const DataFile& file) const {
  const Settings& settings = manifest_.settings;
  return file.is_folder() ? file.records >= settings.folder_records : file.bytes >= settings.file_bytes;
}

void DatasetWriter::append(Tail& tail, DataFile& file, std::string_view text, std::uint64_t index) {
  if (!tail.checksum) {
    tail.checksum = file.records == 0 ? Checksum() : checksum_on_disk(directory_, file);
    if (file.records > 0 && tail.checksum->value() != file.checksum) {
      throw Error(fmt::format("{}/{} was altered: add --repair to make it again", directory_, file.path));
    }
  }
  tail.checksum->add(text);
  ++file.records;
  file.bytes += text.size();
  changed_.insert(file.path);
  if (file.is_folder()) {
    write_file(fmt::format("{}/{}/{}", directory_, file.path, record_file_name(index, text)), text);
  } else if (tail.buffer += text; tail.buffer.size() >= kBufferBytes) {
    write_buffer(tail, file);
  }
}

void DatasetWriter::write_buffer(Tail& tail, DataFile& file) {
  if (tail.checksum) file.checksum = tail.checksum->value();
  if (tail.buffer.empty()) return;
  append_to_file(directory_ + "/" + file.path, tail.buffer);
  tail.buffer.clear();
}

void sync_files(const std::string& directory, const std::vector<DataFile>& files) {
  if (files.empty()) return;
  if (std::ranges::any_of(files, &DataFile::is_folder)) {  // One call, not one for each of thousands of files.
    if (syncfs(File(directory, File::Mode::Read).descriptor()) != 0) throw_file_error("write to", directory);
    return;
  }
  for (const DataFile& file : files) File(directory + "/" + file.path, File::Mode::Read).sync();
  if (fs::exists(directory + "/data")) File(directory + "/data", File::Mode::Read).sync();
  File(directory, File::Mode::Read).sync();
}

bool card_was_edited(const std::string& directory) {
  const std::string path = directory + "/" + kCardFile;
  if (!fs::exists(path)) return false;
  const std::string card = read_file(path);
  return card != sealed(std::string_view(card).substr(0, card.rfind(kSealStart)));
}

// Nothing writes again once the manifest says that all is done, so by then the card must be right.
void write_description(const std::string& directory, const Manifest& manifest) {
  if (manifest.complete) write_card(directory, manifest);
  replace_file(directory + "/" + kManifestFile, to_json(manifest));
  if (!manifest.complete) write_card(directory, manifest);
}

std::vector<std::string> unlisted_files(const std::string& directory, const Manifest& manifest) {
  std::set<std::string> paths;
  if (fs::exists(fs::path(directory) / kRejectsFile)) paths.insert(kRejectsFile);
  std::error_code no_data;
  for (const fs::directory_entry& entry : fs::directory_iterator(directory + "/data", no_data)) {
    if (const std::string name = entry.path().filename(); is_data_file_name(name)) paths.insert("data/" + name);
  }
  for (const DataFile& file : manifest.all_files()) paths.erase(file.path);
  return {paths.begin(), paths.end()};
}

void remove_unlisted(const std::string& directory, const Manifest& manifest) {
  for (const std::string& path : unlisted_files(directory, manifest)) cut_back(fs::path(directory) / path, {path});
  for (const DataFile& file : manifest.all_files()) cut_back(fs::path(directory) / file.path, file);
}

}  // namespace kgen
