// Nothing in a kernel with tiles says how it is launched. Its last index may name a block, or a thread within one.
#pragma once

#include "language/syntax.h"

namespace kgen {

// Warp has a second name for each query by tiles, such as bvh_query_aabb_tiled.
inline bool is_tile_builtin(std::string_view name) { return name.starts_with("tile") || name.ends_with("_tiled"); }

// Whether the last index differs within a block, since each thread brings a value of its own to a tile or takes one.
bool has_values_per_thread(const syntax::Tree& tree);

}  // namespace kgen
