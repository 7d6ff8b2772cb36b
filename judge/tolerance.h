// How far an answer's values may lie from the reference's.
#pragma once

#include <optional>
#include <vector>

#include "judge/test.h"

namespace kgen::eval {

struct WrongValue {
  std::size_t field = 0;
  std::size_t at = 0;
  double wanted = 0;
  double got = 0;
};

// The first value that is too far from the test's. A value that the outputs lack counts as NaN.
std::optional<WrongValue> find_wrong_value(const run::ArgumentLayout& layout, const Test& test,
                                           const std::vector<Argument>& outputs);

// Whether some value differs by so much that no answer could pass with both results.
bool tells_apart(const run::ArgumentLayout& layout, const Test& test, const std::vector<Argument>& outputs);

}  // namespace kgen::eval
