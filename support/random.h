#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <span>
#include <string_view>
#include <utility>

namespace kgen {

// Random numbers that are the same on every platform, which std::*_distribution is not.
// C++ leaves the order of a call's arguments open, so draw at most once per expression.
class RandomStream {
 public:
  // Streams that differ in any of the three are unrelated, neighbouring seeds included.
  RandomStream(std::uint64_t seed, std::uint64_t index, std::string_view purpose);

  std::uint64_t next();
  int between(int low, int high);           // Both ends included.
  double uniform(double low, double high);  // `high` excluded.
  bool chance(double probability) { return uniform(0, 1) < probability; }

  // An index drawn in proportion to its weight. At least one weight must be positive.
  std::size_t weighted(std::span<const double> weights);

  template <typename Range>
  const auto& pick(const Range& items) {
    return items[between(0, static_cast<int>(std::size(items)) - 1)];
  }
  template <typename T>
  T pick(std::initializer_list<T> items) {
    return items.begin()[between(0, static_cast<int>(items.size()) - 1)];
  }
  template <typename Range>
  void shuffle(Range& items) {
    for (int last = static_cast<int>(std::size(items)) - 1; last > 0; --last) {
      std::swap(items[last], items[between(0, last)]);
    }
  }

 private:
  std::uint64_t state_;
};

}  // namespace kgen
