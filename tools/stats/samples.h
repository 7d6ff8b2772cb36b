#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "tools/scan.h"

namespace kgen::stats {

// Picks records for the page in one pass: evenly over categories, and within each those whose ids hash lowest.
class SamplePicker {
 public:
  explicit SamplePicker(std::size_t wanted) : wanted_(wanted) {}

  void offer(ScannedRecord&& scanned);

  // The categories take turns.
  std::vector<ScannedRecord> take();

 private:
  std::size_t wanted_;
  std::size_t held_ = 0;
  std::map<std::string, std::map<std::uint64_t, ScannedRecord>> by_category_;
};

}  // namespace kgen::stats
