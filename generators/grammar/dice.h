#pragma once

#include <algorithm>
#include <numeric>
#include <span>

#include "support/random.h"

namespace kgen::gen {

// Makes the draws that shape a kernel's structure, and knows how likely they were together.
class Dice {
 public:
  explicit Dice(RandomStream& random) : random_(random) {}

  double likelihood = 1;

  bool toss(double chance) {
    const bool happens = random_.chance(chance);
    likelihood *= std::min(happens ? chance : 1 - chance, 1.0);
    return happens;
  }

  // From 0 to count - 1.
  int roll(int count) {
    likelihood /= count;
    return random_.between(0, count - 1);
  }

  std::size_t weighted(std::span<const double> weights) {
    const std::size_t chosen = random_.weighted(weights);
    likelihood *= weights[chosen] / std::accumulate(weights.begin(), weights.end(), 0.0);
    return chosen;
  }

 private:
  RandomStream& random_;
};

}  // namespace kgen::gen
