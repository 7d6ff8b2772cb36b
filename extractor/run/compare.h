// When two results of one launch count as the same.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "extractor/run/layout.h"

namespace kgen::run {

// Integers and booleans must always be equal.
enum class Tolerance : std::uint8_t {
  Exact,
  Fine,    // 1e-5 + 1e-4 * |expected| for every float.
  ByType,  // Fine, but Coarse for float16, whose last bit is worth more than Fine allows.
  Coarse,  // 4e-3 + 1e-2 * |expected|.
};

// What a field holds after a launch whose changed arrays are `outputs`.
const std::vector<double>& final_values(const Argument& input, const std::vector<Argument>& outputs);

bool all_finite(const std::vector<Argument>& arguments);

// With as many digits as its type has.
std::string show_value(Scalar scalar, double value);

// Describes the first value on which the results disagree.
std::optional<std::string> first_difference(const ArgumentLayout& layout, const Launch& launch,
                                            const std::vector<Argument>& expected, const std::vector<Argument>& actual,
                                            Tolerance tolerance);

// The example with its launch normalized. Throws Rejected unless its outputs are arrays of that launch.
Example normalized(const ArgumentLayout& layout, Example example);

}  // namespace kgen::run
