// The builtins that work on arrays, tiles, meshes and text. An array's or a tile's estimate is that of its elements,
// and that of a mesh, a hierarchy, a grid or a query is the range of the indices that it yields.
#include <array>

#include "generators/builder/common_rules.h"
#include "generators/builder/operations.h"

namespace kgen::gen {
namespace {

using namespace trait;

constexpr int kLargestTile = 64;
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
  Estimate result = either(element, repeated_sum(element, kLargestTile));
  const Estimate usual = repeated_sum(element, 4);
  result.mean = usual.mean;
  result.spread = usual.spread;
  return result;
}

Estimate tile_total(Application& call) { return total(call[0]); }

constexpr Operation query(std::string_view name, Estimate (*rule)(Application&), Traits traits = 0) {
  return {.name = name, .rule = rule, .traits = kLibrary | traits};
}

constexpr Operation untabled(std::string_view name, Typing typing, Estimate (*rule)(Application&)) {
  return {.name = name, .rule = rule, .traits = kLibrary | kEffect, .typing = typing};
}

// Python's own, and those that Warp writes in Python, are in no table either.
constexpr Operation in_python(std::string_view name, Typing typing, Estimate (*rule)(Application&)) {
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
    in_python("len", T::Integer, [](A& call) { return Estimate::exactly(call.first_type.rows()); }),
    untabled("cast", T::Last, [](A&) { return Estimate::between(0, 0xffffffff); }),  // To uint32.
    query("lower_bound", position),
    query("sample_cdf", position, kRandom),
    query("block_dim", [](A&) { return Estimate::between(1, kLargestBlock); }),
    query("transform_set_translation", nothing, kEffect),
    query("transform_set_rotation", nothing, kEffect),
    query("print", nothing, kEffect),
    untabled("zeros", T::Scratch, nothing),
    untabled("printf", T::Nothing, nothing),

    in_python("norm_l1", T::Component, norm),
    in_python("norm_l2", T::Component, norm),
    in_python("norm_huber", T::Component, norm),
    in_python("norm_pseudo_huber", T::Component, norm),
    in_python("smooth_normalize", T::First, unit),
    in_python("quat_between_vectors", T::Rotation, unit),
    in_python("quat_from_euler", T::Rotation, unit),
    in_python("quat_twist", T::Rotation, unit),
    in_python("quat_twist_angle", T::Component, angle),
    in_python("quat_twist_angle_signed", T::Component, angle),
    in_python("quat_to_rpy", T::Point, angle),
    in_python("velocity_at_point", T::Last, moved),
    in_python("transform_twist", T::Last, moved),
    in_python("transform_wrench", T::Last, moved),
    in_python("transform_to_matrix", T::Affine, coordinate),
    in_python("transform_compose", T::Affine, coordinate),
    in_python("transform_from_matrix", T::Pose, coordinate),
    in_python("quat_to_euler", T::Point, angle),

    query("bvh_query_aabb", first, kEffect),
    query("bvh_query_ray", first, kEffect),
    query("bvh_query_sphere", first, kEffect),
    query("bvh_query_capsule", first, kEffect),
    with_outputs(query("bvh_query_next", yes_or_no, kEffect), 1),
    query("bvh_get_group_root", position),
    query("mesh_get_group_root", position),
    query("hash_grid_query", first, kEffect),
    with_outputs(query("hash_grid_query_next", yes_or_no, kEffect), 1),
    query("hash_grid_point_id", second, kGridOrder),  // A permutation of the threads.
    query("mesh_get", first),
    query("mesh_get_bvh", first),
    query("mesh_get_index", [](A& call) { return Estimate::between(0, 3 * call[0].high + 2); }),
    query("mesh_get_point", coordinate),
    query("mesh_get_velocity", coordinate),
    query("mesh_eval_position", coordinate),
    query("mesh_eval_velocity", coordinate),
    query("mesh_eval_face_normal", unit),
    query("mesh_query_aabb", first, kEffect),
    with_outputs(query("mesh_query_aabb_next", yes_or_no, kEffect), 1),
    with_outputs(query("mesh_query_point", first), 3),
    with_outputs(query("mesh_query_point_no_sign", first), 3),
    with_outputs(query("mesh_query_point_sign_normal", first), 3),
    with_outputs(query("mesh_query_point_sign_parity", first), 3),
    with_outputs(query("mesh_query_point_sign_winding_number", first), 3),
    with_outputs(query("mesh_query_furthest_point_no_sign", first), 3),
    with_outputs(query("mesh_query_ray", first), 4),
    query("mesh_query_sphere", first, kEffect),
    with_outputs(query("mesh_query_next", yes_or_no, kEffect), 1),
    query("mesh_query_ray_anyhit", yes_or_no),
    query("mesh_query_ray_count_intersections", [](A& call) { return Estimate::between(0, call[0].high + 1); }),

    query("volume_index_to_world", coordinate),
    query("volume_world_to_index", coordinate),
    query("volume_index_to_world_dir", coordinate),
    query("volume_world_to_index_dir", coordinate),
    untabled("volume_sample", T::Dtype, coordinate),
    untabled("volume_lookup", T::Dtype, coordinate),
    query("volume_lookup_f", coordinate),
    query("volume_lookup_index", [](A&) { return Estimate::between(-1, kMostVoxels - 1); }),
    query("volume_voxel_count", [](A&) { return Estimate::between(0, kMostVoxels); }),
    query("volume_sample_f", coordinate),
    with_outputs(query("volume_sample_grad_f", coordinate, kEffect), 3),

    query("tile_bvh_query_aabb", first, kEffect),
    query("tile_bvh_query_ray", first, kEffect),
    query("tile_mesh_query_aabb", first, kEffect),
    query("bvh_query_aabb_tiled", first, kEffect),
    query("bvh_query_ray_tiled", first, kEffect),
    query("mesh_query_aabb_tiled", first, kEffect),
    untabled("bvh_query_next_tiled", T::Integer, hit_or_none),
    untabled("mesh_query_aabb_next_tiled", T::Integer, hit_or_none),
    query("tile_query_valid", yes_or_no, kEffect),
    untabled("tile_bvh_query_next", T::Integer, hit_or_none),
    untabled("tile_mesh_query_aabb_next", T::Integer, hit_or_none),

    untabled("tile", T::First, first),
    untabled("untile", T::First, first),
    untabled("tile_zeros", T::Dtype, nothing),
    untabled("tile_empty", T::Dtype, nothing),
    untabled("tile_scatter_add", T::Nothing, nothing),
    untabled("tile_ones", T::Dtype, [](A&) { return Estimate::exactly(1); }),
    untabled("tile_full", T::Dtype, second),
    untabled("tile_arange", T::Dtype, [](A&) { return Estimate::between(0, kLargestTile - 1); }),
    untabled("tile_load", T::First, first),
    untabled("tile_load_indexed", T::First, first),
    untabled("tile_store", T::Nothing, nothing),
    untabled("tile_store_indexed", T::Nothing, nothing),
    untabled("tile_atomic_add", T::Nothing, nothing),
    untabled("tile_scatter_masked", T::Nothing, nothing),
    untabled("tile_sort", T::Nothing, nothing),
    untabled("tile_astype", T::Dtype, first),
    untabled("tile_broadcast", T::First, first),
    untabled("tile_extract", T::First, first),
    untabled("tile_map", T::First, first),  // Its one operand is the call that is made on each element.
    untabled("tile_reshape", T::First, first),
    untabled("tile_squeeze", T::First, first),
    untabled("tile_transpose", T::First, first),
    untabled("tile_view", T::First, first),
    untabled("tile_sum", T::First, tile_total),
    untabled("tile_min", T::First, first),
    untabled("tile_max", T::First, first),
    untabled("tile_argmin", T::Integer, [](A&) { return Estimate::between(0, kLargestTile - 1); }),
    untabled("tile_argmax", T::Integer, [](A&) { return Estimate::between(0, kLargestTile - 1); }),
    untabled("tile_reduce", T::Last, [](A& call) { return total(call[1]); }),
    untabled("tile_dot", T::First, [](A& call) { return total(product(call[0], call[1])); }),
    untabled("tile_matmul", T::First, [](A& call) { return total(product(call[0], call[1])); }),
    untabled("tile_diag_add", T::First, [](A& call) { return either(call[0], sum(call[0], call[1])); }),
    untabled("tile_cholesky", T::First, first),
    untabled("tile_cholesky_inplace", T::Nothing, nothing),
    untabled("tile_cholesky_solve", T::Last, solved),
    untabled("tile_lower_solve", T::Last, solved),
    untabled("tile_upper_solve", T::Last, solved),
    untabled("tile_lower_solve_inplace", T::Nothing, nothing),
    untabled("tile_upper_solve_inplace", T::Nothing, nothing),
    untabled("tile_scan_inclusive", T::First, tile_total),
    untabled("tile_scan_exclusive", T::First, [](A& call) { return either(total(call[0]), Estimate::exactly(0)); }),
    untabled("tile_scan_max_inclusive", T::First, first),
    untabled("tile_scan_min_inclusive", T::First, first),
    untabled("tile_assign", T::Nothing, nothing),
    untabled("tile_axpy", T::Nothing, nothing),
    untabled("tile_cholesky_solve_inplace", T::Nothing, nothing),
    untabled("tile_atomic_add_indexed", T::Nothing, nothing),
    untabled("tile_from_thread", T::Second, second),
};

}  // namespace

std::span<const Operation> library_functions() { return kLibraryFunctions; }

}  // namespace kgen::gen
