// What is known about a value while its kernel is being built.
#pragma once

#include <algorithm>
#include <cmath>

namespace kgen::gen {

// One estimate covers every component of a vector or matrix. It is computed with + - * / and sqrt alone, which IEEE 754
// defines to the last bit, so that every platform makes the same choices from it.
struct Estimate {
  double low = 1;  // Bounds that always hold, and from which safety follows. Unset while low > high.
  double high = 0;
  double mean = 0;  // A guess at the usual values, from which thresholds are placed.
  double spread = 0;
  int extent = -1;       // For an integer: what it indexes or counts, such as bodies.
  unsigned owner = 0;    // The launch axes that can be recovered from it. With all of them, no other thread has it.
  int stride = 1;        // It is a multiple of this, so a smaller offset keeps `owner` true.
  bool nonzero = false;  // A guard has ruled out zero.

  static Estimate exactly(double value) { return {value, value, value, 0}; }
  static Estimate between(double low, double high) { return {low, high, (low + high) / 2, (high - low) / 3.5}; }
  static Estimate around_zero(double reach, double spread) { return {-reach, reach, 0, spread}; }

  bool is_set() const { return low <= high; }
  bool is_exact() const { return low == high; }
  double reach() const { return std::max(-low, high); }
  double size() const { return std::sqrt(mean * mean + spread * spread); }
  double likely_low() const { return std::clamp(mean - 1.75 * spread, low, high); }
  double likely_high() const { return std::clamp(mean + 1.75 * spread, low, high); }
};

// A value that is one or the other.
Estimate either(const Estimate& a, const Estimate& b);

// The value, given that it lies within the bounds. Unset if it cannot.
Estimate narrowed(const Estimate& value, double low, double high);

Estimate sum(const Estimate& a, const Estimate& b);
Estimate negated(const Estimate& value);
Estimate product(const Estimate& a, const Estimate& b);
Estimate magnitude(const Estimate& value);
Estimate squared(const Estimate& value);

// The sum of `count` independent values like `term`.
Estimate repeated_sum(const Estimate& term, int count);

// The value after a function that only rises or only falls.
template <typename Function>
Estimate mapped(const Estimate& value, Function function) {
  const double at_low = function(value.low);
  const double at_high = function(value.high);
  const double first = function(value.likely_low());
  const double last = function(value.likely_high());
  const double middle = function(std::clamp(value.mean, value.low, value.high));
  return {std::min(at_low, at_high), std::max(at_low, at_high), (first + 4 * middle + last) / 6,
          std::abs(last - first) / 3.5};
}

}  // namespace kgen::gen
