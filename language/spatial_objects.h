// How a launch's inputs refer to its meshes, BVHs, hash grids and volumes, in memory and in a record.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "language/launch.h"

namespace kgen {

inline constexpr std::size_t kMaxSpatialObjects = 256;

// As in Warp, an id is the address of the object's descriptor. The runner always uses the same ones.
inline constexpr std::uint64_t kFirstObjectId = std::uint64_t{1} << 45;
inline constexpr std::uint64_t kObjectIdStep = 1024;

// What a uint64 input holds to refer to launch.objects[index].
constexpr double object_id(std::size_t index) { return static_cast<double>(kFirstObjectId + index * kObjectIdStep); }

// These give the parts the names and shapes that the runner and a record know. A point or a voxel is three values.
SpatialObject make_mesh(std::vector<double> points, std::vector<double> indices, std::vector<double> velocities);
SpatialObject make_bvh(std::vector<double> lowers, std::vector<double> uppers);
SpatialObject make_hash_grid(std::vector<double> points, double cell_width, double cells_per_axis);
SpatialObject make_volume(std::vector<double> voxels, std::vector<double> values, double background, double voxel_size,
                          std::vector<double> translation);

// Deals the faces of a mesh, or the boxes of a BVH, to groups 0, 1 and 2 in turn. Other objects have none.
void add_groups(SpatialObject& object);

// True if each value is an id or zero, and not all are zero.
bool holds_object_ids(const Argument& argument);

// A record has only a list of inputs. There the parts of objects[0] are called "#1.mesh.points" and so on, and an input
// that holds ids has "#" after its name and holds such numbers. A reader that knows nothing of this misses an input,
// rather than following a wild address.
std::vector<Argument> stored_inputs(const Launch& launch);
Launch launch_from_stored(std::vector<int> dim, std::vector<Argument> inputs);

}  // namespace kgen
