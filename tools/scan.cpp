#include "tools/scan.h"

#include <fmt/core.h>

#include <algorithm>
#include <exception>
#include <filesystem>

#include "schemas/data_files.h"
#include "support/stream.h"

namespace kgen {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kChunkBytes = 256 << 10;
constexpr int kMostThreads = 16;  // More would only wait for the one that reads.

struct Item {
  std::string text;
  ScannedRecord scanned;
  Scan::InOrder finish;
  std::exception_ptr failure;  // Thrown in its turn, so that the first fault is the one reported.
};
using Chunk = std::vector<Item>;

}  // namespace

Scan::Scan(std::string path, int jobs)
    : path_(std::move(path)), jobs_(jobs), reader_(path_), manifest_(checked_manifest(path_, jobs)) {
  if (!manifest_) {
    find_source();
    return;
  }
  source_ = manifest_->settings.source;
  for (const DataFile& file : manifest_->files) unread_[fs::path(file.path).filename()] = file.records;
}

// What it reads is kept, since the path may be a pipe.
void Scan::find_source() {
  while (std::optional<Line> line = read_line()) {
    const std::optional<Record> record = parse_record_at(line->text, line->place);
    read_ahead_.push_back(std::move(*line));
    if (!record) continue;
    source_ = record->source;
    return;
  }
}

std::optional<Scan::Line> Scan::read_line() {
  while (const std::optional<std::string_view> text = reader_.next_text()) {
    if (is_checkpointed(reader_.place())) return Line{std::string(*text), reader_.place()};
  }
  return std::nullopt;
}

// A job that is running, or was killed, has written more than it has listed, and the last record may be torn.
bool Scan::is_checkpointed(const Place& place) {
  if (!manifest_) return true;
  const fs::path file = place.file;
  const auto unread = unread_.find((file.extension() == ".json" ? file.parent_path() : file).filename().native());
  if (unread == unread_.end() || unread->second == 0) return manifest_->complete;
  --unread->second;
  return true;
}

void Scan::run(const std::function<InOrder(ScannedRecord&)>& prepare) {
  const auto read = [&]() -> std::optional<Chunk> {
    Chunk chunk;
    for (std::size_t bytes = 0; bytes < kChunkBytes;) {
      std::optional<Line> line = read_ahead_.empty() ? read_line() : std::move(read_ahead_.front());
      if (!read_ahead_.empty()) read_ahead_.pop_front();
      if (!line) break;
      const std::size_t size = line->text.size();
      chunk.push_back({std::move(line->text), {.place = std::move(line->place), .bytes = size + 1}});
      bytes += sizeof(Item) + size;
    }
    return chunk.empty() ? std::nullopt : std::optional(std::move(chunk));
  };
  const auto parse = [&](Chunk& chunk) {
    for (Item& item : chunk) {
      try {
        std::optional<Record> record = parse_record_at(item.text, item.scanned.place);
        if (!record) continue;
        if (record->source != source_) {
          throw Error(fmt::format("{}: is of the source {}, and the records before it are of {}: name each alone",
                                  item.scanned.place.text(), name_of(record->source), name_of(source_)));
        }
        item.scanned.record = std::move(*record);
        item.finish = prepare(item.scanned);
      } catch (const Error&) {
        item.failure = std::current_exception();
      }
    }
  };
  const auto finish = [&](const Chunk& chunk) {
    for (const Item& item : chunk) {
      if (item.failure) std::rethrow_exception(item.failure);
      if (!item.finish) {
        skipped_.push_back(item.scanned.place.file);
        continue;
      }
      if (item.scanned.record.metadata.category == kUnknownCategory) ++uncategorised_;
      item.finish();
      ++records_;
    }
  };
  process_stream(std::min(thread_count(jobs_), kMostThreads), FinishOrder::AsRead, read, parse, finish);
  if (records_ == 0) throw Error(path_ + " holds no records");
  if (manifest_ && manifest_->records() != records_) {
    throw Error(fmt::format("{} holds {} records, but its manifest lists {}: `kgen validate` says where", path_,
                            records_, manifest_->records()));
  }
}

std::vector<std::string> Scan::warnings() const {
  std::vector<std::string> warnings;
  if (manifest_ && !manifest_->complete) {
    warnings.push_back(
        fmt::format("the job that writes {} has not finished, so this covers its last checkpoint", path_));
  }
  for (const std::string& file : skipped_) warnings.push_back(file + " is not a record, and is skipped");
  if (uncategorised_ > 0)
    warnings.push_back(
        fmt::format("{} of the records have no category, and count as {}", uncategorised_, kUnknownCategory));
  return warnings;
}

}  // namespace kgen
