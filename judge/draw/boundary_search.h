// Seeks tests on each side of each of the reference's comparisons, and on its boundary.
#pragma once

#include <memory>
#include <vector>

#include "judge/draw/reference.h"
#include "judge/sandbox/trial.h"

namespace kgen::eval {

// Loop iterations in a launch of ordinary size.
inline constexpr std::uint64_t kFreshSteps = run::kMaxSteps / 10;

// In ProbedRun's work. Costly launches get fewer tests, the same ones on any machine.
inline constexpr std::int64_t kWorkPerFreshInput = 250'000;
inline constexpr int kRunsPerTest = 20;  // To see whether it is sound, and how far rounding moves it.

class BoundarySearch {
 public:
  BoundarySearch(Reference& reference, const TestOrder& order);
  ~BoundarySearch();

  // The search starts from these launches. One that is offered becomes a test if it shows something new.
  void start_from(const Test& stored, const ProbedRun& run);
  bool offer(const Launch& launch, const ProbedRun& run);

  void search(int most_tests);

  // In each, the outputs show a side of a comparison that they show in no test before it.
  std::vector<Test>& tests();

  // A few in which a float only just misses a boundary.
  std::vector<Test> near_misses();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace kgen::eval
