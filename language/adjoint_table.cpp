// A builtin that no row names is differentiable, is replayed, and does not need its output.

#include "language/adjoint_table.h"

#include <unordered_map>

#include "language/library_rules.h"

namespace kgen {
namespace {

constexpr AdjointFacts kConstant{.differentiable = false};
constexpr AdjointFacts kWrites{.replayed = false};
constexpr AdjointFacts kWritesConstant{.differentiable = false, .replayed = false};
constexpr AdjointFacts kNeedsOutput{.needs_output = true};
constexpr AdjointFacts kTemplate{.keeps_template_arguments = true};

bool has_kind(const Type* type, TypeKind kind) { return type != nullptr && type->is(kind); }

bool on_scalars(const CallTypes& types, const LibraryRules&) {
  return has_kind(types.first, TypeKind::Scalar) && has_kind(types.last, TypeKind::Scalar);
}
bool on_a_vector(const CallTypes& types, const LibraryRules&) { return has_kind(types.first, TypeKind::Vector); }
bool on_a_shape_or_tuple(const CallTypes& types, const LibraryRules&) {
  return has_kind(types.first, TypeKind::Opaque) || has_kind(types.first, TypeKind::Tuple);
}
bool gives_a_query(const CallTypes& types, const LibraryRules&) { return has_kind(types.result, TypeKind::Opaque); }
bool before_texture_gradients(const CallTypes&, const LibraryRules& rules) { return !rules.texture_gradients; }

struct AdjointRow {
  AdjointFacts facts;
  std::string_view names;
  bool (*only)(const CallTypes&, const LibraryRules&) = nullptr;  // Null for every overload.
};

constexpr AdjointRow kAdjointRows[] = {
    {kNeedsOutput, "approx_inverse cbrt cw_div erfcinv erfinv exp inverse length pow quat_slerp sqrt tanh"},
    {kNeedsOutput, "approx_div div", on_scalars},
    {kNeedsOutput, "normalize", on_a_vector},
    {kNeedsOutput,
     "mesh_query_furthest_point_no_sign mesh_query_point mesh_query_point_no_sign mesh_query_point_sign_normal "
     "mesh_query_point_sign_parity mesh_query_point_sign_winding_number mesh_query_ray",
     gives_a_query},
    {kTemplate,
     "tile_cholesky tile_fft tile_ifft tile_ldlt tile_lower_solve tile_lu tile_matmul tile_matmul_acc tile_sum_axis"},

    {kWrites,
     "array_store atomic_add atomic_max atomic_min atomic_sub tile_atomic_add tile_atomic_add_indexed tile_store "
     "tile_store_indexed"},
    {kWritesConstant, "atomic_and atomic_cas atomic_exch atomic_or atomic_xor index indexref store"},

    // Steps, tests and integers
    {kConstant,
     "argmax argmin bit_and bit_and_inplace bit_count bit_or bit_or_inplace bit_xor bit_xor_inplace bool cast ceil "
     "floor floordiv frac int int8 int16 int32 int64 invert isfinite isinf isnan lshift nonzero rint round rshift sign "
     "step trunc uint8 uint16 uint32 uint64 unot"},
    {kConstant, "mod", on_a_vector},
    {kConstant, "extract", on_a_shape_or_tuple},
    // Control and memory
    {kConstant,
     "__debugbreak array_t builtin_block_dim builtin_tid1d builtin_tid2d builtin_tid3d builtin_tid4d expect_eq "
     "expect_near expect_neq fixedarray_empty fixedarray_t fixedarray_zeros identity iter_next iter_reverse len load "
     "lower_bound printf quat_identity range slice_t transform_identity tuple"},
    {kConstant, "dense_chol dense_chol_batched dense_gemm_batched dense_solve_batched dense_subs"},
    // Random numbers
    {kConstant,
     "poisson rand_init randf randi randn randu sample_cdf sample_triangle sample_unit_cube sample_unit_disk "
     "sample_unit_hemisphere sample_unit_hemisphere_surface sample_unit_ring sample_unit_sphere "
     "sample_unit_sphere_surface sample_unit_square"},
    // Spatial queries
    {kConstant,
     "bvh_get_group_root bvh_query_aabb bvh_query_capsule bvh_query_capsule_next bvh_query_next bvh_query_next_dynamic "
     "bvh_query_ray bvh_query_ray_next bvh_query_sphere bvh_query_sphere_next hash_grid_point_id hash_grid_query "
     "hash_grid_query_next intersect_tri_tri mesh_eval_face_normal mesh_get mesh_get_bvh mesh_get_group_root "
     "mesh_get_index mesh_get_point mesh_get_velocity mesh_query_aabb mesh_query_aabb_next mesh_query_next_dynamic "
     "mesh_query_ray_anyhit mesh_query_ray_count_intersections mesh_query_sphere mesh_query_sphere_next volume_lookup "
     "volume_lookup_f volume_lookup_i volume_lookup_index volume_lookup_v volume_sample_i volume_store volume_store_f "
     "volume_store_i volume_store_v volume_voxel_count"},
    {kConstant, "texture_sample", before_texture_gradients},
    // Tiles
    {kConstant,
     "tile_arange tile_argmax tile_argmin tile_bit_and tile_bit_and_inplace tile_bit_or tile_bit_or_inplace "
     "tile_bit_xor tile_bit_xor_inplace tile_bvh_query_aabb tile_bvh_query_next tile_bvh_query_ray "
     "tile_cholesky_inplace tile_cholesky_solve tile_cholesky_solve_inplace tile_diag_add tile_empty tile_from_thread "
     "tile_full tile_lower_solve_inplace tile_max tile_mesh_query_aabb tile_mesh_query_aabb_next tile_min tile_ones "
     "tile_query_valid tile_randf tile_randi tile_reduce tile_reduce_axis tile_scan_exclusive tile_scan_inclusive "
     "tile_scan_max_inclusive tile_scan_min_inclusive tile_sort tile_stack_clear tile_stack_count tile_stack_init "
     "tile_stack_pop tile_stack_push tile_upper_solve tile_upper_solve_inplace tile_view tile_zeros"},
};

std::unordered_map<std::string_view, const AdjointRow*> rows_by_name() {
  std::unordered_map<std::string_view, const AdjointRow*> rows;
  for (const AdjointRow& row : kAdjointRows) {
    for (std::size_t start = 0; start < row.names.size();) {
      const std::string_view name = row.names.substr(start, row.names.find(' ', start) - start);
      rows[name] = &row;
      start += name.size() + 1;
    }
  }
  return rows;
}

}  // namespace

AdjointFacts adjoint_facts(std::string_view native_name, const CallTypes& types, const Dialect& dialect) {
  static const auto kRowsByName = rows_by_name();
  const auto found = kRowsByName.find(native_name);
  if (found == kRowsByName.end()) return {};
  const AdjointRow& row = *found->second;
  return row.only == nullptr || row.only(types, dialect.library) ? row.facts : AdjointFacts{};
}

}  // namespace kgen
