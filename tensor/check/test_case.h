// Inputs for a program, and what any right answer gives on them.
#pragma once

#include "support/random.h"
#include "tensor/check/evaluate.h"

namespace kgen::tensor {

enum class Values : std::uint8_t {
  Ordinary,
  Mild,      // So that a long sum does not saturate what follows it.
  Coarse,    // Multiples of a half, for ties and limits.
  Large,     // An exponential overflows.
  Tiny,      // An `eps` matters.
  Positive,  // A minimum must not start from zero,
  Negative,  // nor a maximum,
  FarBelow,  // even where it only keeps exponentials from underflowing.
};

struct TestCase {
  Sizes sizes;
  std::vector<Array> inputs;
  std::vector<Array> outputs;  // Each error is the whole tolerance.

  // The share of the outputs' values that are known to within that share of their size, or of a typical one's.
  double share_within(double precision) const;
  bool differs_from(const TestCase& other) const;  // So much that no answer passes both with the same outputs.
};

Array draw_input(const Program& program, const Port& input, const Sizes& sizes, Values values, RandomStream& random);
TestCase test_case_of(const Program& program, Sizes sizes, std::vector<Array> inputs);
TestCase draw_test_case(const Program& program, Sizes sizes, Values values, RandomStream& random);

// The precision that a test must keep to be worth having. It is less with float16.
double useful_precision(const Program& program);

// Throws Refusal if the output is constant, ignores an input, or hides mistakes in its tolerance.
void refuse_poor_problem(const Program& program, RandomStream& random);

}  // namespace kgen::tensor
