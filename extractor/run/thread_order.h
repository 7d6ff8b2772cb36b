// The orders in which threads take their turns. A result that depends on the order is no result on a GPU.
#pragma once

#include <cstdint>
#include <numeric>

namespace kgen::run {

enum class ThreadOrder : std::uint8_t { Forward, Reverse, Scattered };

// A permutation of the numbers below `count`.
class Turns {
 public:
  Turns(ThreadOrder order, std::uint64_t count) : count_(count) {
    if (order == ThreadOrder::Forward || count < 2) return;
    first_ = stride_ = count - 1;
    if (order == ThreadOrder::Reverse) return;
    // Steps near the golden ratio keep neighbours far apart in time.
    first_ = count / 2;
    for (stride_ = count * 5 / 8; std::gcd(stride_, count) != 1;) ++stride_;
  }

  std::uint64_t operator[](std::uint64_t turn) const { return (first_ + turn * stride_) % count_; }

 private:
  std::uint64_t count_;
  std::uint64_t first_ = 0;
  std::uint64_t stride_ = 1;
};

}  // namespace kgen::run
