#include "extractor/run/access_history.h"

#include <utility>

namespace kgen::run {

const char* verb_of(Access access) {
  return access == Access::Read ? "reads" : access == Access::Write ? "writes" : "atomically updates";
}

AccessHistory::Row* AccessHistory::make_row() {
  constexpr std::size_t kFirstRows = 128;
  if (first_rows_.size() < kFirstRows) return first_rows_.emplace_back(std::make_unique<Row>()).get();
  if (spare_rows_.empty()) {
    const ZeroPages& more = later_rows_.emplace_back(2 << 20);
    spare_rows_ = {reinterpret_cast<Row*>(more.data()), more.size() / sizeof(Row)};
  }
  return std::exchange(spare_rows_, spare_rows_.subspan(1)).data();
}

void AccessHistory::add_pages(std::size_t count) { pages_.resize(page_count_ = count); }

void AccessHistory::split_grains(unsigned shift) {
  const std::size_t parts = std::size_t{1} << (std::exchange(grain_shift_, shift) - shift);
  std::vector<Page> finer(parts * pages_.size());
  for (std::size_t index = 0; index < finer.size(); ++index) {
    finer[index] = pages_[index / parts];
    for (auto& rows : finer[index]) {
      for (Row*& row : rows) {
        if (row == nullptr) continue;
        const Row* coarse = std::exchange(row, make_row());
        for (std::size_t at = 0; at < kPageGrains; ++at)
          (*row)[at] = (*coarse)[(index % parts * kPageGrains + at) / parts];
      }
    }
  }
  pages_ = std::move(finer);
  page_count_ = pages_.size();
}

}  // namespace kgen::run
