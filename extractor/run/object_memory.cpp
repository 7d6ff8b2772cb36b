#include "extractor/run/object_memory.h"

#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <numeric>

#include "extractor/run/layout.h"
#include "extractor/run/rejected.h"
#include "extractor/run/volume_grid.h"
#include "language/spatial_objects.h"

namespace kgen::run {
namespace {

using Kind = SpatialObject::Kind;
using Point = std::array<float, 3>;

constexpr std::size_t kMaxObjectBytes = 64 << 20;  // Of all together. Pages that stay zero cost nothing.
constexpr double kMaxCells = 1 << 21;
constexpr double kMaxCellCoordinate = 1 << 19;  // Warp 1.17 clamps those past 2^20.

// The members of wp::BVHPackedNodeHalf, wp::BVH, wp::Mesh and wp::HashGrid.
struct NodeHalf {
  Point corner;
  std::uint32_t index : 31;
  std::uint32_t is_leaf : 1;
};

struct Tree {
  const NodeHalf* node_lowers;
  const NodeHalf* node_uppers;
  const int* node_parents;
  const int* node_counts;
  const int* primitive_indices;
  int max_depth;
  int max_nodes;
  int node_count;
  int leaf_count;
  const int* root;
  const Point* item_lowers;
  const Point* item_uppers;
  const int* item_groups;
  int item_count;
  int leaf_size;
  int constructor;
  const void* context;
};

struct Mesh {
  ArrayDescriptor points;
  ArrayDescriptor velocities;
  ArrayDescriptor indices;
  const Point* lowers;
  const Point* uppers;
  const void* solid_angles;
  int point_count;
  int triangle_count;
  Tree tree;
  const void* context;
  float average_edge_length;
};
static_assert(sizeof(Mesh) <= kObjectIdStep && kVolumeHeaderBytes <= kObjectIdStep);

struct HashGrid {
  const int* point_cells;
  const int* point_ids;
  const void* point_keys;
  const int* cell_starts;
  const int* cell_ends;
  std::array<int, 3> dims;
  int point_count;
  int max_points;
  int max_keys;
  int has_groups;
  const void* context;
  float cell_width;
  float cell_width_inverse;
};

const Argument* find_part(const SpatialObject& object, std::string_view name) {
  const auto found = std::ranges::find(object.parts, name, &Argument::name);
  return found != object.parts.end() ? &*found : nullptr;
}

class ObjectCheck {
 public:
  ObjectCheck(SpatialObject& object, std::size_t index) : object_(object), index_(index) {}

  void run() {
    if (object_.kind == Kind::Mesh) mesh();
    if (object_.kind == Kind::Bvh) bvh();
    if (object_.kind == Kind::HashGrid) hash_grid();
    if (object_.kind == Kind::Volume) volume();
    require(seen_ == object_.parts.size(), "no unknown or repeated part");
  }

 private:
  void require(bool holds, std::string_view what) const {
    if (!holds) throw Rejected(reason::kBadLaunch, fmt::format("object #{} must have {}", index_ + 1, what));
  }

  const std::vector<double>& part(std::string_view name, std::size_t rank, std::size_t components) {
    const auto found = std::ranges::find(object_.parts, name, &Argument::name);
    require(found != object_.parts.end() && found->shape.size() == rank && !found->values.empty() &&
                found->values.size() == (rank == 0 ? 1 : found->shape[0]) * components,
            fmt::format("'{}', not empty, with {} dimensions and {} values an element", name, rank, components));
    require(found->values.size() * sizeof(float) <= kMaxArrayBytes, fmt::format("a '{}' under 4 MB", name));
    for (double& value : found->values) value = rounded(Scalar::Float32, value);
    require(std::ranges::all_of(found->values, [](double value) { return std::isfinite(value); }), "finite values");
    ++seen_;
    return found->values;
  }

  std::size_t points(std::string_view name) { return part(name, 1, 3).size() / 3; }

  void mesh() {
    const std::size_t count = points("points");
    if (find_part(object_, "velocities") != nullptr) require(points("velocities") == count, "a velocity a point");
    const auto is_point = [&](double at) { return at >= 0 && at < static_cast<double>(count) && at == std::floor(at); };
    const std::vector<double>& indices = part("indices", 1, 1);
    require(indices.size() % 3 == 0 && std::ranges::all_of(indices, is_point), "three of its points for each triangle");
    groups(indices.size() / 3);
  }

  void bvh() {
    const std::size_t count = points("lowers");
    require(points("uppers") == count, "as many lowers as uppers");
    groups(count);
  }

  void groups(std::size_t count) {
    if (find_part(object_, "groups") == nullptr) return;
    const auto is_group = [](double value) { return value >= 0 && value < 1 << 23 && value == std::floor(value); };
    const std::vector<double>& given = part("groups", 1, 1);
    require(given.size() == count && std::ranges::all_of(given, is_group), "a group from 0 to 2^23 for each item");
  }

  void hash_grid() {
    const double width = part("cell_width", 0, 1)[0];
    const auto is_near = [&](double value) { return std::abs(value) < kMaxCellCoordinate * width; };
    require(std::ranges::all_of(part("points", 1, 3), is_near), "a positive cell_width, and points within 2^19 cells");
    // Only then do all versions of Warp put a point in the same cell.
    const auto is_power_of_two = [](double dim) { return dim >= 1 && dim == std::exp2(std::floor(std::log2(dim))); };
    const std::vector<double>& dims = part("dims", 0, 3);
    require(std::ranges::all_of(dims, is_power_of_two) && dims[0] * dims[1] * dims[2] <= kMaxCells,
            "dims that are powers of two, with at most 2^21 cells");
  }

  void volume() {
    const Argument* background = find_part(object_, "background");
    const std::size_t width = background != nullptr && background->values.size() == 3 ? 3 : 1;
    part("background", 0, width);
    part("translation", 0, 3);
    require(std::ranges::min(part("voxel_size", 0, 3)) > 0, "a positive voxel_size");
    const auto is_index = [](double value) { return std::abs(value) < 1 << 23 && value == std::floor(value); };
    const std::vector<double>& voxels = part("voxels", 1, 3);
    require(std::ranges::all_of(voxels, is_index), "voxels that are whole numbers under 2^23");
    require(part("values", 1, width).size() / width == voxels.size() / 3, "a value for each voxel");
  }

  SpatialObject& object_;
  std::size_t index_;
  std::size_t seen_ = 0;
};

float distance(const Point& a, const Point& b) { return std::hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]); }

void enclose(Point& lower, Point& upper, const Point& point) {
  for (std::size_t axis = 0; axis < point.size(); ++axis) {
    lower[axis] = std::min(lower[axis], point[axis]);
    upper[axis] = std::max(upper[axis], point[axis]);
  }
}

template <typename T>
ArrayDescriptor describe(std::span<T> array) {
  return {reinterpret_cast<std::uintptr_t>(array.data()), 0, {static_cast<int>(array.size())}, {sizeof(T)}, 1};
}

// Fills zeroed memory, whose first part holds the descriptors.
class Builder {
 public:
  Builder(std::span<std::byte> memory, bool reversed)
      : memory_(memory), used_(kMaxSpatialObjects * kObjectIdStep), reversed_(reversed) {}

  void add(const SpatialObject& object, std::size_t index) {
    const auto place = [&](const auto& made) { std::memcpy(&memory_[index * kObjectIdStep], &made, sizeof(made)); };
    if (object.kind == Kind::Mesh) place(mesh(object));
    if (object.kind == Kind::Bvh) {
      const std::span lowers = points(object, "lowers");
      place(tree(object, lowers, points(object, "uppers")));
    }
    if (object.kind == Kind::HashGrid) place(hash_grid(object));
    if (object.kind != Kind::Volume) return;
    const auto values = [&](std::string_view name) { return std::span(find_part(object, name)->values); };
    build_volume(
        {values("voxels"), values("values"), values("background"), values("voxel_size"), values("translation")},
        &memory_[index * kObjectIdStep], [&](std::size_t bytes) { return allocate<std::byte>(bytes).data(); });
  }

 private:
  template <typename T>
  std::span<T> allocate(std::size_t count) {
    constexpr std::size_t kAlignment = 16;  // CUDA code loads a node as one vector.
    const std::size_t start = std::exchange(used_, (used_ + count * sizeof(T) + kAlignment) / kAlignment * kAlignment);
    if (used_ > memory_.size())
      throw Rejected(reason::kMemory, fmt::format("its objects need over {} MB", kMaxObjectBytes >> 20));
    return {reinterpret_cast<T*>(&memory_[start]), count};
  }

  std::span<Point> points(const SpatialObject& object, std::string_view name) {
    const Argument* part = find_part(object, name);
    if (part == nullptr) return {};
    const std::span made = allocate<Point>(part->values.size() / 3);
    for (std::size_t at = 0; at < part->values.size(); ++at)
      made[at / 3][at % 3] = static_cast<float>(part->values[at]);
    return made;
  }

  std::span<int> integers(const SpatialObject& object, std::string_view name) {
    const Argument* part = find_part(object, name);
    if (part == nullptr) return {};
    const std::span made = allocate<int>(part->values.size());
    std::ranges::transform(part->values, made.begin(), [](double value) { return static_cast<int>(value); });
    return made;
  }

  // A leaf for each group. Warp needs the leaves first, in the order of their groups, and the root comes last.
  Tree tree(const SpatialObject& object, std::span<const Point> lowers, std::span<const Point> uppers) {
    const int count = static_cast<int>(lowers.size());
    const std::span groups = integers(object, "groups");
    const auto group_of = [&](int item) { return groups.empty() ? 0 : groups[item]; };
    const std::span order = allocate<int>(count);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](int item) { return std::pair(group_of(item), reversed_ ? -item : item); });
    const int most_nodes = groups.empty() ? 1 : 2 * count;
    const std::span node_lowers = allocate<NodeHalf>(most_nodes);
    const std::span node_uppers = allocate<NodeHalf>(most_nodes);
    const std::span parents = allocate<int>(most_nodes);
    int nodes = 0;
    for (int at = 0; at < count; ++at) {
      const int item = order[at];
      if (at == 0 || group_of(item) != group_of(order[at - 1])) {
        node_lowers[nodes] = {lowers[item], static_cast<std::uint32_t>(at), 1};
        node_uppers[nodes++] = {uppers[item]};
      }
      node_uppers[nodes - 1].index = at + 1;
      for (const Point& corner : {lowers[item], uppers[item]})
        enclose(node_lowers[nodes - 1].corner, node_uppers[nodes - 1].corner, corner);
    }
    const int leaves = nodes;
    for (int left = 0; left + 1 < nodes; left += 2, ++nodes) {
      node_lowers[nodes] = {node_lowers[left].corner, static_cast<std::uint32_t>(left)};
      node_uppers[nodes] = {node_uppers[left].corner, static_cast<std::uint32_t>(left + 1)};
      for (const Point& corner : {node_lowers[left + 1].corner, node_uppers[left + 1].corner})
        enclose(node_lowers[nodes].corner, node_uppers[nodes].corner, corner);
      parents[left] = parents[left + 1] = nodes;
    }
    parents[nodes - 1] = -1;
    return {.node_lowers = node_lowers.data(),
            .node_uppers = node_uppers.data(),
            .node_parents = parents.data(),
            .primitive_indices = order.data(),
            .max_depth = static_cast<int>(std::bit_width(static_cast<unsigned>(nodes))),
            .max_nodes = nodes,
            .node_count = nodes,
            .leaf_count = leaves,
            .root = &(allocate<int>(1)[0] = nodes - 1),
            .item_lowers = lowers.data(),
            .item_uppers = uppers.data(),
            .item_groups = groups.data(),
            .item_count = count,
            .leaf_size = count};
  }

  Mesh mesh(const SpatialObject& object) {
    const std::span vertices = points(object, "points");
    const std::span indices = integers(object, "indices");
    const std::span lowers = allocate<Point>(indices.size() / 3);
    const std::span uppers = allocate<Point>(lowers.size());
    float edges = 0;
    for (std::size_t face = 0; face < lowers.size(); ++face) {
      const auto corner = [&](std::size_t which) { return vertices[indices[3 * face + which % 3]]; };
      lowers[face] = uppers[face] = corner(0);
      for (std::size_t which = 0; which < 3; ++which) {
        enclose(lowers[face], uppers[face], corner(which));
        edges += distance(corner(which), corner(which + 1));
      }
    }
    return {.points = describe(vertices),
            .velocities = describe(points(object, "velocities")),
            .indices = describe(indices),
            .lowers = lowers.data(),
            .uppers = uppers.data(),
            .point_count = static_cast<int>(vertices.size()),
            .triangle_count = static_cast<int>(lowers.size()),
            .tree = tree(object, lowers, uppers),
            .average_edge_length = edges / static_cast<float>(indices.size())};
  }

  // Warp sorts the points by cell, stably on every device, so here the order of hits is the true one.
  HashGrid hash_grid(const SpatialObject& object) {
    const std::span positions = points(object, "points");
    const auto width = static_cast<float>(find_part(object, "cell_width")->values[0]);
    const int count = static_cast<int>(positions.size());
    HashGrid grid{.point_count = count, .max_points = count, .cell_width = width, .cell_width_inverse = 1 / width};
    std::ranges::transform(find_part(object, "dims")->values, grid.dims.begin(),
                           [](double dim) { return static_cast<int>(dim); });
    std::vector<std::pair<int, int>> sorted;
    for (int id = 0; id < count; ++id) {
      int cell = 0;
      for (int axis = 2; axis >= 0; --axis) {
        const auto along = static_cast<int>(std::floor(positions[id][axis] * grid.cell_width_inverse));
        cell = cell * grid.dims[axis] + (along & (grid.dims[axis] - 1));
      }
      sorted.emplace_back(cell, id);
    }
    std::ranges::sort(sorted);
    const std::span cells = allocate<int>(count);
    const std::span ids = allocate<int>(count);
    const std::span starts = allocate<int>(static_cast<std::size_t>(grid.dims[0]) * grid.dims[1] * grid.dims[2]);
    const std::span ends = allocate<int>(starts.size());
    for (int at = 0; at < count; ++at) {
      std::tie(cells[at], ids[at]) = sorted[at];
      if (ends[cells[at]] == 0) starts[cells[at]] = at;
      ends[cells[at]] = at + 1;
    }
    grid.point_cells = cells.data();
    grid.point_ids = ids.data();
    grid.cell_starts = starts.data();
    grid.cell_ends = ends.data();
    return grid;
  }

  std::span<std::byte> memory_;
  std::size_t used_;
  bool reversed_;
};

}  // namespace

void normalize_objects(Launch& launch) {
  if (launch.objects.empty()) return;
  if (launch.objects.size() > kMaxSpatialObjects)
    throw Rejected(reason::kBadLaunch, fmt::format("it has more than {} objects", kMaxSpatialObjects));
  for (std::size_t index = 0; index < launch.objects.size(); ++index) ObjectCheck(launch.objects[index], index).run();
  for (const Argument& input : launch.inputs) {
    if (holds_object_ids(input) && std::ranges::max(input.values) >= object_id(launch.objects.size()))
      throw Rejected(reason::kBadLaunch, fmt::format("'{}' names an object that the example lacks", input.name));
  }
}

ObjectMemory::~ObjectMemory() { release(); }

void ObjectMemory::release() {
  if (!memory_.empty()) munmap(memory_.data(), memory_.size());
  memory_ = {};
  held_.clear();
}

void ObjectMemory::hold(const std::vector<SpatialObject>& objects, bool reversed) {
  const auto has_order = [](const SpatialObject& it) { return it.kind != SpatialObject::Kind::Volume; };
  if (objects == held_ && (reversed == reversed_ || std::ranges::none_of(objects, has_order))) return;
  release();
  if (objects.empty()) return;
  void* const wanted = std::bit_cast<void*>(kFirstObjectId);
  void* const mapped = mmap(wanted, kMaxObjectBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped != MAP_FAILED) memory_ = {static_cast<std::byte*>(mapped), kMaxObjectBytes};
  if (mapped != wanted) throw Rejected(reason::kMemory, "there is no room for its objects");
  // A volume fills megabytes with its background.
  if (!std::ranges::all_of(objects, has_order)) madvise(mapped, kMaxObjectBytes, MADV_HUGEPAGE);
  Builder builder(memory_, reversed);
  for (std::size_t index = 0; index < objects.size(); ++index) builder.add(objects[index], index);
  // An example could not show a change to an object, so a kernel that makes one must fail.
  mprotect(mapped, kMaxObjectBytes, PROT_READ);
  held_ = objects;
  reversed_ = reversed;
}

}  // namespace kgen::run
