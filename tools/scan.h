// One streaming pass over the records at a path, for commands that read them all.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "schemas/manifest.h"
#include "schemas/reader.h"

namespace kgen {

struct ScannedRecord {
  Record record;
  Place place;
  std::uint64_t bytes = 0;  // As stored.
};

class Scan {
 public:
  using InOrder = std::function<void()>;

  // Throws Error if nothing is at the path, or the dataset is damaged.
  Scan(std::string path, int jobs);

  // None for a file or a folder of records.
  const std::optional<Manifest>& manifest() const { return manifest_; }

  // That of the first record. run() throws Error for a record of another.
  Source source() const { return source_; }

  // Calls `prepare` on many threads, and what it returns on one at a time, in the order of the records. A record
  // lives until then. Of an unfinished job only checkpointed records are read. Throws Error for the first bad record,
  // and if there are none, or more than the manifest lists.
  void run(const std::function<InOrder(ScannedRecord&)>& prepare);

  // Why the records that run() saw may not be all that the user expects.
  std::vector<std::string> warnings() const;

 private:
  struct Line {
    std::string text;
    Place place;
  };

  bool is_checkpointed(const Place& place);
  std::optional<Line> read_line();
  void find_source();

  std::string path_;
  int jobs_;
  RecordReader reader_;
  std::optional<Manifest> manifest_;
  Source source_ = Source::Warp;
  std::deque<Line> read_ahead_;
  Counts unread_;  // By the manifest's name for each file.
  std::uint64_t records_ = 0;
  std::uint64_t uncategorised_ = 0;
  std::vector<std::string> skipped_;
};

}  // namespace kgen
