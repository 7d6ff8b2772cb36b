// The builtins that work on arrays, tiles, meshes and text. An array's or a tile's estimate is that of its elements,
// and that of a mesh, a hierarchy, a grid or a query is the range of the indices that it yields.
#include <array>

#include "generators/builder/common_rules.h"
#include "generators/builder/operations.h"

namespace kgen::gen {
namespace {

using namespace trait;

constexpr int kLargestTile = 16;  // Of the tiles that jobs make.
constexpr int kLargestBlock = 256;
constexpr int kLongestArray = 32;
constexpr int kMostVoxels = 8 * 512;

Estimate nothing(Application&) { return Estimate::exactly(0); }
Estimate second(Application& call) { return call[1]; }
Estimate coordinate(Application&) { return Estimate::around_zero(4, 1); }
Estimate angle(Application&) { return Estimate::around_zero(6.3, 1.5); }
Estimate hit_or_none(Application& call) { return either(call[0], Estimate::exactly(-1)); }
Estimate position(Application&) { return Estimate::between(0, kLongestArray); }

Estimate total(const Estimate& element) {
  Estimate result = either(either(Estimate::exactly(0), element), repeated_sum(element, kLargestTile));
  const Estimate usual = repeated_sum(element, 4);
  result.mean = usual.mean;
  result.spread = usual.spread;
  return result;
}

Estimate tile_total(Application& call) { return total(call[0]); }

constexpr Operation query(std::string_view name, Estimate (*rule)(Application&), Traits traits = 0) {
  return {.name = name, .rule = rule, .traits = kLibrary | traits};
}

constexpr Operation untabled(std::string_view name, Estimate (*rule)(Application&), Typing typing) {
  return {.name = name, .rule = rule, .traits = kLibrary | kEffect, .typing = typing};
}

// Python's own, and those that Warp writes in Python, are in no table either.
constexpr Operation in_python(std::string_view name, Estimate (*rule)(Application&), Typing typing) {
  return {.name = name, .rule = rule, .traits = kLibrary, .typing = typing};
}

Estimate norm(Application& call) { return {0, 4 * call[0].reach(), 1.6 * call[0].size(), 0.6 * call[0].size()}; }
Estimate moved(Application& call) {
  return Estimate::around_zero(8 * (1 + call[0].reach()) * (1 + call[1].reach()), call[0].size() + call[1].size());
}
Estimate solved(Application& call) { return Estimate::around_zero(1000 * (1 + call[1].reach()), call[1].size()); }

using A = Application;
using T = Typing;

constexpr std::array kLibraryFunctions = {
    in_python(
        "len", [](A&) { return Estimate::between(2, 6); }, T::Integer),
    query("lower_bound", position),
    query("sample_cdf", position, kRandom),
    query("block_dim", [](A&) { return Estimate::between(1, kLargestBlock); }),
    query("transform_set_translation", nothing, kEffect),
    query("transform_set_rotation", nothing, kEffect),
    query("print", nothing, kEffect),
    untabled("printf", nothing, T::Nothing),

    in_python("norm_l1", norm, T::Component),
    in_python("norm_l2", norm, T::Component),
    in_python("norm_huber", norm, T::Component),
    in_python("norm_pseudo_huber", norm, T::Component),
    in_python("smooth_normalize", unit, T::First),
    in_python("quat_between_vectors", unit, T::Rotation),
    in_python("quat_from_euler", unit, T::Rotation),
    in_python("quat_twist", unit, T::Rotation),
    in_python("quat_twist_angle", angle, T::Component),
    in_python("quat_twist_angle_signed", angle, T::Component),
    in_python("quat_to_rpy", angle, T::Point),
    in_python("velocity_at_point", moved, T::Last),
    in_python("transform_twist", moved, T::Last),
    in_python("transform_wrench", moved, T::Last),
    in_python("quat_to_euler", angle, T::Point),

    query("bvh_query_aabb", first, kEffect),
    query("bvh_query_ray", first, kEffect),
    query("bvh_query_sphere", first, kEffect),
    query("bvh_query_capsule", first, kEffect),
    query("bvh_query_next", yes_or_no, kEffect),
    query("hash_grid_query", first, kEffect),
    query("hash_grid_query_next", yes_or_no, kEffect),
    query("hash_grid_point_id", second),  // A permutation of the threads.
    query("mesh_get", first),
    query("mesh_get_index", [](A& call) { return Estimate::between(0, 3 * call[0].high + 2); }),
    query("mesh_get_point", coordinate),
    query("mesh_get_velocity", coordinate),
    query("mesh_eval_position", coordinate),
    query("mesh_eval_velocity", coordinate),
    query("mesh_eval_face_normal", unit),
    query("mesh_query_aabb", first, kEffect),
    query("mesh_query_aabb_next", yes_or_no, kEffect),
    query("mesh_query_point", first),
    query("mesh_query_point_no_sign", first),
    query("mesh_query_point_sign_normal", first),
    query("mesh_query_point_sign_parity", first),
    query("mesh_query_point_sign_winding_number", first),
    query("mesh_query_furthest_point_no_sign", first),
    query("mesh_query_ray", first),
    query("mesh_query_ray_anyhit", yes_or_no),
    query("mesh_query_ray_count_intersections", [](A& call) { return Estimate::between(0, call[0].high + 1); }),

    query("volume_index_to_world", coordinate),
    query("volume_world_to_index", coordinate),
    query("volume_lookup_f", coordinate),
    query("volume_lookup_index", [](A&) { return Estimate::between(-1, kMostVoxels - 1); }),
    query("volume_voxel_count", [](A&) { return Estimate::between(0, kMostVoxels); }),
    query("volume_sample_f", coordinate),
    query("volume_sample_grad_f", coordinate, kEffect),

    query("tile_bvh_query_aabb", first, kEffect),
    query("tile_bvh_query_ray", first, kEffect),
    query("tile_mesh_query_aabb", first, kEffect),
    query("tile_query_valid", yes_or_no, kEffect),
    untabled("tile_bvh_query_next", hit_or_none, T::Integer),
    untabled("tile_mesh_query_aabb_next", hit_or_none, T::Integer),

    untabled("tile", first, T::First),
    untabled("untile", first, T::First),
    untabled("tile_zeros", nothing, T::Dtype),
    untabled(
        "tile_ones", [](A&) { return Estimate::exactly(1); }, T::Dtype),
    untabled("tile_full", second, T::Dtype),
    untabled(
        "tile_arange", [](A& call) { return Estimate::between(0, call[0].high - 1); }, T::Dtype),
    untabled("tile_load", first, T::First),
    untabled("tile_load_indexed", first, T::First),
    untabled("tile_store", nothing, T::Nothing),
    untabled("tile_store_indexed", nothing, T::Nothing),
    untabled("tile_atomic_add", nothing, T::Nothing),
    untabled("tile_scatter_masked", nothing, T::Nothing),
    untabled("tile_sort", nothing, T::Nothing),
    untabled("tile_astype", first, T::Dtype),
    untabled("tile_broadcast", first, T::First),
    untabled("tile_extract", first, T::First),
    untabled("tile_map", first, T::First),  // Its one operand is the call that is made on each element.
    untabled("tile_reshape", first, T::First),
    untabled("tile_squeeze", first, T::First),
    untabled("tile_transpose", first, T::First),
    untabled("tile_view", first, T::First),
    untabled("tile_sum", tile_total, T::First),
    untabled("tile_min", first, T::First),
    untabled("tile_max", first, T::First),
    untabled(
        "tile_argmin", [](A&) { return Estimate::between(0, kLargestTile - 1); }, T::Integer),
    untabled(
        "tile_argmax", [](A&) { return Estimate::between(0, kLargestTile - 1); }, T::Integer),
    untabled(
        "tile_reduce", [](A& call) { return total(call[1]); }, T::Last),
    untabled(
        "tile_dot", [](A& call) { return total(product(call[0], call[1])); }, T::First),
    untabled(
        "tile_matmul", [](A& call) { return total(product(call[0], call[1])); }, T::First),
    untabled(
        "tile_diag_add", [](A& call) { return either(call[0], sum(call[0], call[1])); }, T::First),
    untabled("tile_cholesky", first, T::First),
    untabled("tile_cholesky_inplace", nothing, T::Nothing),
    untabled("tile_cholesky_solve", solved, T::Last),
    untabled("tile_lower_solve", solved, T::Last),
    untabled("tile_upper_solve", solved, T::Last),
    untabled("tile_lower_solve_inplace", nothing, T::Nothing),
    untabled("tile_upper_solve_inplace", nothing, T::Nothing),
    untabled("tile_scan_inclusive", tile_total, T::First),
    untabled("tile_scan_exclusive", tile_total, T::First),
};

}  // namespace

std::span<const Operation> library_functions() { return kLibraryFunctions; }

}  // namespace kgen::gen
