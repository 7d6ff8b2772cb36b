// The offsets are those of NanoVDB's file format, version 32. Only what a lookup reads is filled in.
#include "extractor/run/volume_grid.h"

#include <array>
#include <cstdint>
#include <cstring>
#include <map>
#include <tuple>
#include <vector>

namespace kgen::run {
namespace {

using Voxel = std::array<std::int32_t, 3>;

constexpr std::size_t kMap = 296;
constexpr std::size_t kVoxelSize = 608;
constexpr std::size_t kGridType = 636;
constexpr std::size_t kTree = 672;
constexpr std::size_t kRootTileBytes = 32;

// One level of the tree, whose nodes have 2^bits entries along each axis, each for 2^below voxels.
struct Level {
  int bits;
  int below;
  std::size_t child_mask;
  std::size_t table;
  std::size_t stride;

  std::size_t entries() const { return std::size_t{1} << (3 * bits); }
  std::size_t bytes() const { return table + entries() * stride; }
  std::size_t entry_of(const Voxel& voxel) const {
    std::size_t entry = 0;
    for (const std::int32_t index : voxel) entry = (entry << bits) | ((index >> below) & ((1 << bits) - 1));
    return entry;
  }
};

template <typename T>
void put(std::byte* place, T value) {
  std::memcpy(place, &value, sizeof(value));
}

void put_floats(std::byte* place, std::span<const double> values) {
  for (std::size_t at = 0; at < values.size(); ++at) put(place + 4 * at, static_cast<float>(values[at]));
}

std::uint64_t root_key(const Voxel& voxel) {
  std::uint64_t key = 0;
  for (const std::int32_t index : voxel) key = (key << 21) | (static_cast<std::uint32_t>(index) >> 12);
  return key;
}

// A matrix, its inverse and a translation, first in floats and then in doubles.
void put_map(const VolumeParts& parts, std::byte* header) {
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const double size = parts.voxel_size[axis];
    put(header + kMap + 16 * axis, static_cast<float>(size));
    put(header + kMap + 36 + 16 * axis, static_cast<float>(1 / size));
    put(header + kMap + 72 + 4 * axis, static_cast<float>(parts.translation[axis]));
    put(header + kMap + 88 + 32 * axis, size);
    put(header + kMap + 160 + 32 * axis, 1 / size);
    put(header + kMap + 232 + 8 * axis, parts.translation[axis]);
    put(header + kVoxelSize + 8 * axis, size);
  }
}

}  // namespace

void build_volume(const VolumeParts& parts, std::byte* header, const std::function<std::byte*(std::size_t)>& allocate) {
  const std::size_t width = parts.background.size();
  const bool is_scalar = width == 1;
  const std::size_t stride = is_scalar ? 8 : 16;
  const std::array levels = {Level{5, 7, 4128, 8256, stride}, Level{4, 3, 544, 1088, stride},
                             Level{3, 0, 0, is_scalar ? 96U : 128U, 4 * width}};
  const auto make_node = [&](const Level& level, std::byte* node = nullptr) {
    if (node == nullptr) node = allocate(level.bytes());
    std::byte* const table = node + level.table;
    put_floats(table, parts.background);
    for (std::size_t done = level.stride; done < level.entries() * level.stride; done *= 2)
      std::memcpy(table + done, table, done);
    return node;
  };

  // A voxel's index comes from the place of its leaf, so the leaves lie side by side, in the order of the tree.
  const auto path_of = [&](const Voxel& voxel) {
    return std::tuple(voxel[0] >> 12, voxel[1] >> 12, voxel[2] >> 12, levels[0].entry_of(voxel),
                      levels[1].entry_of(voxel));
  };
  std::vector<Voxel> voxels(parts.voxels.size() / 3);
  for (std::size_t at = 0; at < parts.voxels.size(); ++at)
    voxels[at / 3][at % 3] = static_cast<std::int32_t>(parts.voxels[at]);
  std::map<decltype(path_of({})), std::byte*> leaves;
  for (const Voxel& voxel : voxels) leaves[path_of(voxel)];
  std::byte* const first_leaf = allocate(leaves.size() * levels[2].bytes());
  for (std::size_t number = 0; auto& [path, leaf] : leaves)
    leaf = make_node(levels[2], first_leaf + number++ * levels[2].bytes());

  std::map<std::uint64_t, std::byte*> tops;
  for (std::size_t number = 0; number < voxels.size(); ++number) {
    const Voxel& voxel = voxels[number];
    std::byte*& top = tops[root_key(voxel)];
    if (top == nullptr) top = make_node(levels[0]);
    std::byte* node = top;
    for (std::size_t depth = 0; depth < 2; ++depth) {
      const std::size_t entry = levels[depth].entry_of(voxel);
      std::byte* const slot = node + levels[depth].table + entry * stride;
      std::byte& mask = node[levels[depth].child_mask + entry / 8];
      const std::byte bit = std::byte{1} << (entry % 8);
      if ((mask & bit) != bit)
        put<std::int64_t>(slot, (depth == 0 ? make_node(levels[1]) : leaves[path_of(voxel)]) - node);
      mask |= bit;
      std::int64_t offset = 0;
      std::memcpy(&offset, slot, sizeof(offset));
      node += offset;
    }
    put_floats(node + levels[2].table + levels[2].entry_of(voxel) * levels[2].stride,
               parts.values.subspan(number * width, width));
  }

  const std::size_t root_bytes = is_scalar ? 64 : 96;
  std::byte* const root = allocate(root_bytes + tops.size() * kRootTileBytes);
  put(root + 24, static_cast<std::uint32_t>(tops.size()));
  put_floats(root + 28, parts.background);
  std::byte* tile = root + root_bytes;
  for (const auto& [key, top] : tops) {
    put(tile, key);
    put<std::int64_t>(tile + 8, top - root);
    tile += kRootTileBytes;
  }
  put_map(parts, header);
  put<std::uint32_t>(header + kGridType, is_scalar ? 1 : 6);
  put<std::int64_t>(header + kTree, first_leaf - (header + kTree));
  put(header + kTree + 32, static_cast<std::uint32_t>(leaves.size()));
  put<std::int64_t>(header + kTree + 24, root - (header + kTree));
}

}  // namespace kgen::run
