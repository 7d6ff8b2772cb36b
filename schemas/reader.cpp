#include "schemas/reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <functional>
#include <utility>
#include <vector>

#include "schemas/manifest.h"
#include "support/error.h"
#include "support/file.h"
#include "support/utf8.h"

namespace kgen {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kBlockBytes = 256 << 10;
constexpr std::size_t kLongestRecord = 128 * kMegabyte;

// JSON that lies beside records without being one.
bool is_bookkeeping(std::string_view name) {
  return name == kManifestFile || name == kCheckpointFile || name == kRejectsFile || name == "stats.json" ||
         name == "generation_stats.json";
}

std::optional<Split> split_from_name(const fs::path& file) {
  for (const std::string& name : {file.stem().string(), file.parent_path().filename().string()}) {
    if (const auto split = find_split(name.substr(0, name.find('-')))) return split;
  }
  return std::nullopt;
}

}  // namespace

struct RecordReader::State {
  struct Entry {
    std::string path;
    bool folder = false;
  };

  std::vector<Entry> pending;  // The next one last.
  std::optional<File> file;    // Until its end has been read.
  bool one_record = false;     // The whole file is one record.
  std::string buffer;
  std::string_view unread;
  Place place;

  void enter(const std::string& folder) {
    const std::size_t first = pending.size();
    std::error_code error;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
      const std::string name = entry.path().filename();
      if (name.starts_with('.') || is_bookkeeping(name)) continue;
      if (name.ends_with(".json") || name.ends_with(".jsonl")) {
        pending.push_back({entry.path()});
      } else if (!entry.is_symlink() && entry.is_directory()) {
        pending.push_back({entry.path(), true});
      }
    }
    if (error) throw Error(fmt::format("cannot list {}: {}", folder, error.message()));
    std::ranges::sort(pending.begin() + first, pending.end(), std::greater(), &Entry::path);
  }

  bool open_next_file() {
    while (!pending.empty()) {
      const Entry entry = std::move(pending.back());
      pending.pop_back();
      if (entry.folder) {
        enter(entry.path);
        continue;
      }
      place = {entry.path, 0, split_from_name(entry.path)};
      one_record = entry.path.ends_with(".json");
      file.emplace(entry.path, File::Mode::Read);
      read_block();
      if (unread.starts_with(kByteOrderMark)) unread.remove_prefix(kByteOrderMark.size());
      if (unread.starts_with("\xFF\xFE") || unread.starts_with("\xFE\xFF")) give_up("is UTF-16: save it as UTF-8");
      return true;
    }
    return false;
  }

  void read_block() {
    const std::size_t kept = unread.size();
    if (kept >= kLongestRecord) give_up(fmt::format("has a record of {} MB or more", kLongestRecord / kMegabyte));
    if (kept > 0) std::memmove(buffer.data(), unread.data(), unread.size());
    buffer.resize(std::max({buffer.size(), kBlockBytes, 2 * kept}));
    unread = {};
    File source = *std::exchange(file, std::nullopt);  // A file that fails is not tried again.
    const std::size_t added = source.read({buffer.data() + kept, buffer.size() - kept});
    unread = {buffer.data(), kept + added};
    if (added > 0) file = std::move(source);
  }

  [[noreturn]] void give_up(const std::string& problem) {
    file.reset();
    unread = {};
    throw Error(place.file + " " + problem);
  }

  std::string_view take_record() {
    const auto find_end = [&] { return one_record ? std::string_view::npos : unread.find('\n'); };
    std::size_t end = find_end();
    for (; end == std::string_view::npos && file; end = find_end()) read_block();
    std::string_view text = unread.substr(0, end);
    unread.remove_prefix(std::min(text.size() + 1, unread.size()));
    ++place.line;
    if (text.ends_with('\n')) text.remove_suffix(1);
    return text;
  }
};

RecordReader::RecordReader(const std::string& path) : state_(std::make_unique<State>()) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (error) throw Error(fmt::format("cannot read {}: {}", path, error.message()));
  const fs::path data = fs::path(path) / "data";
  state_->pending.push_back({fs::is_directory(data, error) ? data.string() : path, fs::is_directory(status)});
}

RecordReader::RecordReader(RecordReader&&) noexcept = default;
RecordReader& RecordReader::operator=(RecordReader&&) noexcept = default;
RecordReader::~RecordReader() = default;

std::optional<std::string_view> RecordReader::next_text() {
  while (state_->file || !state_->unread.empty() || state_->open_next_file()) {
    const std::string_view text = state_->take_record();
    // An empty .json file is a record that was lost, unlike a blank line.
    if (state_->one_record || text.find_first_not_of(" \t\r") != std::string_view::npos) return text;
  }
  return std::nullopt;
}

std::optional<Record> RecordReader::next() {
  const std::optional<std::string_view> text = next_text();
  if (!text) return std::nullopt;
  try {
    return parse_record(*text);
  } catch (const Error& error) {
    throw Error(place().text() + ": " + error.what());
  }
}

const Place& RecordReader::place() const { return state_->place; }

}  // namespace kgen
