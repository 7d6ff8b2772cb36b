// Launches that no model has seen, made from a record alone. Some will not suit the kernel: the reference sorts them.
#pragma once

#include <span>
#include <vector>

#include "extractor/run/layout.h"
#include "support/random.h"

namespace kgen::eval {

// Variations on normalized launches: first close to them, then further and further out. Every fourth has round numbers.
std::vector<Launch> vary_launches(const run::Layout& layout, std::span<const Launch> models, int count,
                                  RandomStream& random);

// Something to vary for a record without examples: a few threads, roomy arrays and small integers.
std::vector<Launch> guess_launches(const run::Layout& layout, RandomStream& random);

}  // namespace kgen::eval
