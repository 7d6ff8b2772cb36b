#include "generators/builder/estimate.h"

namespace kgen::gen {

Estimate either(const Estimate& a, const Estimate& b) {
  if (!a.is_set()) return b;
  if (!b.is_set()) return a;
  const double gap = (a.mean - b.mean) / 2;
  const double variance = (a.spread * a.spread + b.spread * b.spread) / 2 + gap * gap;
  return {.low = std::min(a.low, b.low),
          .high = std::max(a.high, b.high),
          .mean = (a.mean + b.mean) / 2,
          .spread = std::sqrt(variance),
          .extent = std::max(a.extent, b.extent),
          .owner = a.owner & b.owner,
          .nonzero = a.nonzero && b.nonzero};
}

Estimate narrowed(const Estimate& value, double low, double high) {
  Estimate result = value;
  result.low = std::max(value.low, low);
  result.high = std::min(value.high, high);
  if (result.is_set() && (low > value.likely_low() || high < value.likely_high())) {
    const Estimate likely = Estimate::between(result.likely_low(), result.likely_high());
    result.mean = likely.mean;
    result.spread = likely.spread;
  }
  return result;
}

Estimate sum(const Estimate& a, const Estimate& b) {
  return {a.low + b.low, a.high + b.high, a.mean + b.mean, std::sqrt(a.spread * a.spread + b.spread * b.spread)};
}

Estimate negated(const Estimate& value) { return {-value.high, -value.low, -value.mean, value.spread}; }

Estimate product(const Estimate& a, const Estimate& b) {
  const auto [low, high] = std::minmax({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
  const double variance =
      a.spread * a.spread * (b.spread * b.spread + b.mean * b.mean) + b.spread * b.spread * a.mean * a.mean;
  return {low, high, a.mean * b.mean, std::sqrt(variance)};
}

Estimate magnitude(const Estimate& value) {
  if (value.low >= 0) return value;
  if (value.high <= 0) return negated(value);
  if (std::abs(value.mean) > 1.75 * value.spread) return {0, value.reach(), std::abs(value.mean), value.spread};
  return {0, value.reach(), 0.85 * value.size(), 0.5 * value.size()};
}

Estimate squared(const Estimate& value) {
  return mapped(magnitude(value), [](double x) { return x * x; });
}

Estimate repeated_sum(const Estimate& term, int count) {
  return {term.low * count, term.high * count, term.mean * count, term.spread * std::sqrt(static_cast<double>(count))};
}

}  // namespace kgen::gen
