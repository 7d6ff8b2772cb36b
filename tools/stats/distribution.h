#pragma once

#include <cstdint>
#include <map>

namespace kgen::stats {

// Exact quantiles of whole numbers, in memory that grows with the distinct values only.
class Distribution {
 public:
  void add(std::uint64_t value);

  std::uint64_t count() const { return count_; }
  std::uint64_t total() const { return total_; }
  const std::map<std::uint64_t, std::uint64_t>& counts() const { return counts_; }

  std::uint64_t count_up_to(std::uint64_t most) const;

  // These are zero without values.
  double median() const;
  std::uint64_t percentile(int percent) const { return at_rank(count_ * percent / 100); }

 private:
  std::uint64_t at_rank(std::uint64_t rank) const;  // From 0; the largest value for a rank past the end.

  std::map<std::uint64_t, std::uint64_t> counts_;
  std::uint64_t count_ = 0;
  std::uint64_t total_ = 0;
};

}  // namespace kgen::stats
