// How far an answer's values may lie from the reference's.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "extractor/run/wire.h"

namespace kgen::eval {

// A launch, and what a right answer gives on it.
struct Test {
  Launch launch;
  std::vector<Argument> outputs;  // The arrays that the reference changes.
  std::vector<Argument> spread;   // How far rounding moves each value of the reference, for the arrays where it does.
  std::vector<std::uint8_t> branches;  // As in Trace.
};

auto members(run::Is<Test> auto& it) { return std::tie(it.launch, it.outputs, it.spread, it.branches); }

// Describes the first value that is too far from the test's, such as "x[3] is 1.5, not 2".
std::optional<std::string> find_wrong_value(const run::ArgumentLayout& layout, const Test& test,
                                            const std::vector<Argument>& outputs);

// Whether some value differs by so much that no answer could pass with both results.
bool tells_apart(const run::ArgumentLayout& layout, const Test& test, const std::vector<Argument>& outputs);

}  // namespace kgen::eval
