// Tells an answer that computes from one that repeats what it was shown: the examples' values, or a counterexample's.
#pragma once

#include <set>

#include "judge/test.h"

namespace kgen::eval {

class Novelty {
 public:
  void discount(const Test& shown);
  void count(const Test& passed);

  // It has got two more values right than those.
  bool shows_work() const { return new_values_ >= 2; }

 private:
  int learn(const Test& test);

  std::set<double> known_;
  int new_values_ = 0;
};

}  // namespace kgen::eval
