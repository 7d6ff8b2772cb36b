#include "tools/stats/samples.h"

#include <algorithm>
#include <utility>

#include "support/hash.h"

namespace kgen::stats {

void SamplePicker::offer(ScannedRecord&& scanned) {
  if (wanted_ == 0) return;
  const std::uint64_t lot = hash64(scanned.record.id);
  auto& category = by_category_[scanned.record.metadata.category];
  held_ += category.try_emplace(lot, std::move(scanned)).second;
  if (held_ <= wanted_) return;
  const auto fullest = std::ranges::max_element(
      by_category_, {}, [](const auto& entry) { return std::pair(entry.second.size(), entry.second.rbegin()->first); });
  fullest->second.erase(std::prev(fullest->second.end()));
  if (fullest->second.empty()) by_category_.erase(fullest);
  --held_;
}

std::vector<ScannedRecord> SamplePicker::take() {
  std::vector<ScannedRecord> samples;
  while (samples.size() < held_) {
    for (auto& [name, category] : by_category_) {
      if (!category.empty()) samples.push_back(std::move(category.extract(category.begin()).mapped()));
    }
  }
  held_ = 0;
  by_category_.clear();
  return samples;
}

}  // namespace kgen::stats
