#include "judge/novelty.h"

#include <cmath>

#include "extractor/run/compare.h"

namespace kgen::eval {

void Novelty::discount(const Test& shown) { learn(shown); }

void Novelty::count(const Test& passed) {
  if (!shows_work()) new_values_ += learn(passed);
}

// Returns how many of the values that the test writes are new.
int Novelty::learn(const Test& test) {
  constexpr double kNearness = 1e-3;  // A value that is so near a known one may pass for it.
  int count = 0;
  for (const Argument& input : test.launch.inputs) {
    const std::vector<double>& after = run::final_values(input, test.outputs);
    for (std::size_t at = 0; at < after.size(); ++at) {
      const double value = after[at];
      if (value == input.values[at] || !std::isfinite(value)) continue;
      const auto nearest = known_.lower_bound(value - kNearness * std::abs(value));
      if (nearest == known_.end() || *nearest > value + kNearness * std::abs(value)) ++count;
      known_.insert(value);
    }
  }
  return count;
}

}  // namespace kgen::eval
