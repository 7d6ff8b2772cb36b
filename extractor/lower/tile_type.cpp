
#include "extractor/lower/evaluator.h"

namespace kgen::lower {
namespace {

constexpr long kMaxTileComponents = 1 << 24;
constexpr int kSharedAlignment = 16;

}  // namespace

Type make_tile(const Type& element, std::vector<int> shape, bool shared, const Node& at) {
  if (!element.is_numeric())
    refuse(reason::kUnsupportedFeature, at, "kgen supports tiles of numbers, vectors and matrices only");
  if (shape.empty() || shape.size() > 4) refuse(reason::kTypeError, at, "a tile has 1 to 4 dimensions");
  std::vector<int> strides(shape.size());
  long size = 1;
  for (std::size_t dimension = shape.size(); dimension-- > 0;) {
    strides[dimension] = static_cast<int>(size);
    size *= shape[dimension];
    if (size < 1 || size > kMaxTileComponents / element.component_count()) {
      refuse(reason::kLimitExceeded, at, "a tile must hold 1 to {} numbers", kMaxTileComponents);
    }
  }
  return Type::of_tile(std::make_shared<TileType>(TileType{element, std::move(shape), std::move(strides), shared}));
}

Type tile_annotation(const Object* element, const Object* shape, const Node& at) {
  const auto* extents = shape != nullptr ? shape->as<Collection>() : nullptr;
  if (element == nullptr || extents == nullptr)
    refuse(reason::kUnsupportedFeature, at, "kgen needs a tile's dtype and its shape as a tuple");
  std::vector<int> sizes;
  for (const Object& extent : *extents->items) sizes.push_back(small_integer(extent, at, "a tile's shape"));
  return make_tile(as_type(*element, at), std::move(sizes), false, at);
}

int shared_bytes_of(const Type& type) {
  const TileType& tile = type.tile();
  int bytes = tile.element.component_count() * size_in_bytes(tile.element.scalar());
  for (const int extent : tile.shape) bytes *= extent;
  return tile.shared && tile.owner ? (bytes + kSharedAlignment - 1) / kSharedAlignment * kSharedAlignment : 0;
}

// A register tile's copy shares its type, so moving either into shared memory moves both, as in Warp.
Type owning(const Type& type) {
  if (!type.is(TypeKind::Tile) || !type.tile().shared) return type;
  auto tile = std::make_shared<TileType>(type.tile());
  tile->owner = true;
  return Type::of_tile(std::move(tile));
}

}  // namespace kgen::lower
