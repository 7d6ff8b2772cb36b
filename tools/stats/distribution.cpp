#include "tools/stats/distribution.h"

namespace kgen::stats {

void Distribution::add(std::uint64_t value) {
  ++counts_[value];
  ++count_;
  total_ += value;
}

std::uint64_t Distribution::count_up_to(std::uint64_t most) const {
  std::uint64_t count = 0;
  for (const auto& [value, times] : counts_) count += value <= most ? times : 0;
  return count;
}

double Distribution::median() const { return static_cast<double>(at_rank((count_ - 1) / 2) + at_rank(count_ / 2)) / 2; }

std::uint64_t Distribution::at_rank(std::uint64_t rank) const {
  for (const auto& [value, count] : counts_) {
    if (rank < count) return value;
    rank -= count;
  }
  return counts_.empty() ? 0 : counts_.rbegin()->first;
}

}  // namespace kgen::stats
