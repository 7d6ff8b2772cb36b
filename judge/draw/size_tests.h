// Tests of other sizes than a record's examples have: many threads, long, short and unequal axes, and far indices.
#pragma once

#include <span>
#include <vector>

#include "judge/draw/reference.h"
#include "judge/sandbox/trial.h"

namespace kgen::eval {

struct SizeTests {
  std::vector<Test> tests;      // The most telling first.
  std::optional<Launch> roomy;  // One with enough threads to take most paths, and few enough to be cheap.
};

// Each model is a launch on which the reference has work to do. They are tried in order.
SizeTests make_size_tests(Reference& reference, std::span<const Launch> models, const TestOrder& order);

// Turns some tests' arrays into strided views, where the reference gives the same outputs for those.
void make_views(Reference& reference, std::span<Test> tests, std::uint64_t seed);

}  // namespace kgen::eval
