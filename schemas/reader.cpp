#include "schemas/reader.h"

#include <fmt/core.h>
#include <simdjson.h>

#include <algorithm>
#include <cctype>
#include <cstring>
#include <filesystem>
#include <functional>
#include <ranges>
#include <utility>
#include <vector>

#include "schemas/byte_source.h"
#include "schemas/manifest.h"
#include "support/error.h"
#include "support/utf8.h"

namespace kgen {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kBlockBytes = 256 << 10;
constexpr std::size_t kLongestRecord = 128 * kMegabyte;
constexpr std::size_t kLongestList = 2048 * kMegabyte;
constexpr std::string_view kSpace = " \t\r\n";

// JSON that lies beside records without being one.
bool is_bookkeeping(std::string_view name) {
  return name == kManifestFile || name == kCheckpointFile || name == kRejectsFile || name == "stats.json" ||
         name == "generation_stats.json" || name == "dataset_info.json" || name == "dataset_dict.json";
}

// The tables of a folder from save_to_disk(), by its own list: `datasets` also keeps caches there.
std::vector<std::string> saved_tables(const std::string& folder) {
  const std::string path = folder + "/state.json";
  if (std::error_code ignored; !fs::exists(path, ignored) || !fs::exists(folder + "/dataset_info.json", ignored))
    return {};
  std::vector<std::string> tables;
  try {
    simdjson::dom::parser parser;
    const simdjson::dom::array files = parser.load(path)["_data_files"];
    for (const simdjson::dom::element file : files)
      tables.push_back(fs::path(folder) / std::string_view(file["filename"]));
  } catch (const simdjson::simdjson_error& error) {
    throw Error(fmt::format("cannot read the list of files in {}: {}", path, error.what()));
  }
  return tables;
}

std::optional<Split> split_from_name(const fs::path& file) {
  for (std::string name : {file.filename().string(), fs::absolute(file).parent_path().filename().string()}) {
    std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::tolower(letter); });
    if (const auto split = find_split(name.substr(0, name.find_first_of("-.")))) return split;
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
  ByteSource file;             // Until its end has been read.
  bool one_record = false;     // The whole file is one record.
  std::string buffer;
  std::string_view unread;
  Place place;

  void enter(const std::string& folder) {
    if (const std::vector<std::string> tables = saved_tables(folder); !tables.empty()) {
      for (const std::string& table : std::views::reverse(tables)) pending.push_back({table});
      return;
    }
    const std::size_t first = pending.size();
    std::error_code error;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
      const std::string name = entry.path().filename();
      if (name.starts_with('.') || is_bookkeeping(name)) continue;
      if (is_record_file(name)) {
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
      one_record = false;
      file = open_bytes(entry.path);
      read_block();
      if (unread.starts_with(kByteOrderMark)) unread.remove_prefix(kByteOrderMark.size());
      if (unread.starts_with("\xFF\xFE") || unread.starts_with("\xFE\xFF")) give_up("is UTF-16: save it as UTF-8");
      const std::size_t start = unread.find_first_not_of(kSpace);
      if (start != std::string_view::npos && unread[start] == '[' && is_record_file(entry.path)) {
        turn_list_into_lines();
      } else if (is_json_file(entry.path)) {
        // Both `datasets` and pandas will save JSON Lines under this name.
        const std::size_t end = end_of_line();
        const std::string_view line = unread.substr(0, end);
        one_record = !line.substr(0, line.find_last_not_of(kSpace) + 1).ends_with('}');
      }
      return true;
    }
    return false;
  }

  // A record's line is then its place in the list.
  void turn_list_into_lines() {
    while (file) read_block(kLongestList);
    simdjson::dom::parser parser;
    simdjson::dom::array list;
    if (parser.parse(unread.data(), unread.size()).get(list) != simdjson::SUCCESS) {
      one_record = is_json_file(place.file);  // Whoever parses it says what is wrong.
      return;
    }
    buffer.clear();
    for (const simdjson::dom::element record : list) buffer += simdjson::minify(record) + "\n";
    unread = buffer;
  }

  void read_block(std::size_t limit = kLongestRecord) {
    const std::size_t kept = unread.size();
    if (kept >= limit)
      give_up(fmt::format("has a {} of {} MB or more", limit == kLongestList ? "list" : "record", limit / kMegabyte));
    if (kept > 0) std::memmove(buffer.data(), unread.data(), unread.size());
    if (kept + kBlockBytes / 2 > buffer.size()) buffer.resize(std::max(kBlockBytes, 2 * kept));
    unread = {};
    ByteSource source = std::exchange(file, nullptr);  // A file that fails is not tried again.
    const std::size_t added = source({buffer.data() + kept, buffer.size() - kept});
    unread = {buffer.data(), kept + added};
    if (added > 0) file = std::move(source);
  }

  [[noreturn]] void give_up(const std::string& problem) {
    file = nullptr;
    unread = {};
    throw Error(place.file + " " + problem);
  }

  std::size_t end_of_line() {
    std::size_t searched = 0;
    for (; (one_record || unread.find('\n', searched) == std::string_view::npos) && file; read_block())
      searched = unread.size();
    return one_record ? std::string_view::npos : unread.find('\n', searched);
  }

  std::string_view take_record() {
    const std::size_t end = end_of_line();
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
  while (const std::optional<std::string_view> text = next_text()) {
    if (std::optional<Record> record = parse_record_at(*text, place())) return record;
  }
  return std::nullopt;
}

std::optional<Source> mentioned_source(std::string_view text) {
  for (const SourceInfo& info : kSources) {
    if (text.find(info.program_field) != std::string_view::npos) return info.source;
  }
  return std::nullopt;
}

std::optional<Record> parse_record_at(std::string_view text, const Place& place) {
  try {
    return parse_record(text);
  } catch (const Error& error) {
    if (dynamic_cast<const NotARecord*>(&error) != nullptr && is_json_file(place.file) && place.line == 1 &&
        !mentioned_source(text))
      return std::nullopt;
    throw Error(place.text() + ": " + error.what());
  }
}

const Place& RecordReader::place() const { return state_->place; }

}  // namespace kgen
