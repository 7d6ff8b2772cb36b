#include "support/random.h"

#include <numeric>

#include "support/error.h"
#include "support/hash.h"

namespace kgen {
namespace {

// SplitMix64's increment and finaliser.
constexpr std::uint64_t kIncrement = 0x9e3779b97f4a7c15;

std::uint64_t scramble(std::uint64_t bits) {
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

}  // namespace

RandomStream::RandomStream(std::uint64_t seed, std::uint64_t index, std::string_view purpose)
    : state_(scramble(scramble(hash64(purpose, seed)) ^ scramble(index + kIncrement))) {}

std::uint64_t RandomStream::next() { return scramble(state_ += kIncrement); }

int RandomStream::between(int low, int high) {
  if (high < low) throw InternalError("random draw from an empty range");
  const auto count = static_cast<std::uint64_t>(std::int64_t{high} - low + 1);
  return static_cast<int>(low + static_cast<std::int64_t>(((next() >> 32) * count) >> 32));
}

double RandomStream::uniform(double low, double high) {
  return low + (high - low) * (static_cast<double>(next() >> 11) * 0x1p-53);
}

std::size_t RandomStream::weighted(std::span<const double> weights) {
  double left = uniform(0, std::accumulate(weights.begin(), weights.end(), 0.0));
  std::size_t chosen = weights.size();
  for (std::size_t index = 0; index < weights.size() && left >= 0; ++index) {
    if (weights[index] <= 0) continue;
    chosen = index;
    left -= weights[index];
  }
  if (chosen == weights.size()) throw InternalError("random draw with no positive weight");
  return chosen;
}

}  // namespace kgen
