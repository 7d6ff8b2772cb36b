// Makes a launch of other sizes, with values like those of its model.
#pragma once

#include <optional>
#include <vector>

#include "extractor/run/layout.h"

namespace kgen::eval {

struct Sizes {
  std::vector<int> dim;
  std::vector<std::vector<int>> shapes;  // For each array.
  std::vector<int> added;                // For each field: to its integers, but for negative ones, which mark gaps.
};

Sizes sizes_of(const run::ArgumentLayout& layout, const Launch& launch);

// As the offsets of a sparse matrix's rows do.
bool is_rising(const Argument& input);

// Where new elements come from. Nothing says what an array of integers means, so each is worth a try.
enum class Filling : std::uint8_t {
  Mixed,  // Rows at random, but the same ones in arrays of one length, so that what belongs together stays so.
  // So that the last threads change something: integers that were all different stay so, as the targets of a scatter
  // must, the last floats are the most extreme, and a hash grid has a point for each thread.
  Distinct,
  Repeated,  // The model over and over, which keeps triples in a flat list whole.
};

// A sorted array stays sorted, and new floats lie between old ones. Growing an array's first axis leaves the rest of
// its integers as they were. No value if a number or an array outgrows its limit.
std::optional<Launch> resized(const run::ArgumentLayout& layout, const Launch& model, const Sizes& sizes,
                              Filling filling, std::uint64_t seed);

}  // namespace kgen::eval
