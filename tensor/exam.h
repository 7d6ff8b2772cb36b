// Tests whole CUDA programs against a tensor program. Expected values come from the evaluator alone.
#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "cuda/runner.h"
#include "language/launch.h"
#include "support/error.h"
#include "tensor/draft.h"

namespace kgen::tensor {

struct Marks {
  bool compiled = false;
  std::optional<Rejection> failure;  // The first: a reason of cuda::Run, wrong_output or computes_on_host.
  int passed = 0;
  double earned = 0;  // The share of the tests that it passes, of those that no idle program would.
  cuda::Cost cost;    // On the largest test, if it is right.
};

class Exam {
 public:
  // Draws the tests, which differ with the seed. Throws Refusal.
  Exam(std::string_view torch_source, std::uint64_t seed);

  int size() const;

  // Safe to call from many threads at once.
  Marks mark(std::string_view program, cuda::Runner& runner, const cuda::Limits& limits = {}) const;

 private:
  struct Tests;
  std::shared_ptr<const Tests> tests_;
};

// Runs both CUDA programs of the draft on examples, and gives those. Their launches have no `dim`, a bool is 0 or 1,
// and a tensor of one value has an empty shape. Throws Refusal if a program fails, or the draft would make a poor
// problem.
std::vector<Example> checked_examples(const Draft& draft, cuda::Runner& runner);

}  // namespace kgen::tensor
