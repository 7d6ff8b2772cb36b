// Indexing, assignment and arithmetic on tiles. Touching a single element moves a tile into shared memory.
#pragma once

#include "extractor/lower/context.h"

namespace kgen::lower {

// A negative index counts from the end, which costs code unless the index is a constant.
Operand tile_index(Context& context, const Node& node, const Type& tile, std::size_t dimension);

Variable* index_tile(Context& context, Variable* tile, const Operands& indices);

// Indices past the tile's own go into its vector or matrix.
Type tile_part_type(Context& context, Variable* tile, const Operands& indices);

Variable* tile_element(Context& context, Variable* tile, const Operands& indices);
Variable* emit_tile_alias(Context& context, std::string_view builtin, Variable* source, TileType alias,
                          const Operands& arguments);
Variable* tile_view(Context& context, Variable* tile, const Operands& offset, const Operand* shape);
void store_in_tile(Context& context, Variable* tile, const Operands& indices, Operand stored);

// With no indices, the operand is a whole tile.
void update_tile(Context& context, std::string_view builtin, Variable* tile, const Operands& indices, Operand operand);

std::optional<Operand> apply_tile_operator(Context& context, std::string_view builtin, const Arguments& arguments);

}  // namespace kgen::lower
