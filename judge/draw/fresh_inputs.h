// Launches that no model has seen, made from a record alone. Some will not suit the kernel: the reference sorts them.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "extractor/run/layout.h"
#include "support/random.h"

namespace kgen::eval {

// Variations on normalized launches: first close to them, then further and further out. Every fourth has round numbers.
std::vector<Launch> vary_launches(const run::ArgumentLayout& layout, std::span<const Launch> models, int count,
                                  RandomStream& random);

// Something to vary for a record without examples: a few threads, roomy arrays and small integers. The source
// tells whether an id is that of a mesh, a BVH, a hash grid or a volume.
std::vector<Launch> guess_launches(const run::ArgumentLayout& layout, std::string_view python_source,
                                   RandomStream& random);

}  // namespace kgen::eval
