#include "generators/vocabulary.h"

#include <algorithm>
#include <array>
#include <string>

#include "support/error.h"
#include "support/ranges.h"

namespace kgen::gen {
namespace {

constexpr std::array kExtents = std::to_array<Extent>({
    {"batch", "", "", 2, 2},
    {"i", "", "nx/width/res_x/dim_x", 4, 6},
    {"j", "", "ny/height/res_y/dim_y", 3, 4},
    {"k", "", "nz/depth/res_z/dim_z", 3, 3},
    {"body", "body", "body_count/num_bodies/nbody", 2, 4},
    {"material", "material", "num_materials/material_count", 2, 3},
    {"node", "node", "num_entries/entry_count/num_values", 4, 6},
    {"group", "group", "num_groups/group_count/num_segments", 2, 3},
    {"bin", "bin", "num_bins/bin_count/nbins", 3, 5, true},
    {"slot", "", "max_count/capacity/max_entries", 3, 3, true},
    {"entry", "", "nnz/num_entries", 6, 8},
    {"col", "", "num_cols/dim/row_size/cols", 3, 4},
    {"unit", "", "m/dim_m/size_m", 2, 3},
    {"outer", "", "out_cols/dim_n/num_outputs", 2, 3},
    {"term", "", "num_terms/term_count/k_max", 2, 3, true},
    {"slice", "", "num_slices/slice_count", 2, 4, true},
    {"foot", "", "num_feet/foot_count", 2, 3},
    {"key", "", "seq_len/num_keys/context_len", 2, 3},
    {"tap", "", "num_taps/kernel_size/filter_len", 2, 3, true},
    {"source", "source", "num_sources/source_count", 2, 3},
    {"obstacle", "obstacle", "num_obstacles/obstacle_count", 2, 3},
    {"step", "", "num_steps/substeps/iterations/max_iters", 2, 4, true},
    {"time", "", "horizon/num_frames/history_len", 3, 4},
    {"knot", "", "num_knots/table_size/num_samples", 4, 6},
    {"channel", "", "num_channels/channels", 2, 3, true},
    {"shape", "shape", "shape_count/num_shapes/ngeom", 3, 4},
    {"dof", "dof", "dof_count/num_dofs/nv", 4, 6},
    {"world", "world", "world_count/num_worlds/nworld", 2, 3},
    {"thread", "", "num_threads/stride/grid_size", 3, 3},
    {"run", "", "num_runs", 2, 2},
    {"place", "", "run_length/row_size/stride", 3, 3},
    {"tile", "", "tile_size/tile/chunk_size/block_size", 4, 16, true},
    {"side", "", "tile_size/tile_dim/tile", 2, 4, true},
    {"stage", "", "num_k_tiles/k_tiles", 2, 2},
    {"chunks", "", "n/count/size", 1, 1, false, "tile"},
    {"sides", "", "n/dim/size", 1, 1, false, "side"},
});

using enum Form;

// clang-format off
constexpr std::array kRoles = std::to_array<Role>({
    // The general roles come first, in the order of their forms, and the other abstract ones next.
    {"scalar", Real, "val/value/v/t/u/s/r/w", "a/b/c/d/e/f/g/h", -2, 2},
    {"vector", Vector, "v/u/w/p/r/s", "a/b/c/d/e/f/g/h", -2, 2},
    {"matrix", Matrix, "m/A/B/M/C/N", "mats/matrices/A/B/C/M/blocks", -1.5, 1.5, 0.15},
    {"integer", Integer, "n/val/value/m/item/c", "values/data/items/ids/codes/counts", 0, 60},
    {"signal", Real, "val/value/v/t/u/s/r/w", "x/y/z/w/u/v/p/q", -2, 2},
    {"datum", Real, "val/value/v/t/u/s/r/w", "values/data/samples/buf/field", -2, 2},
    {"positive", Real, "denom/norm/scale/w", "denom/norms/scales/divisor", 0.5, 2.5, 0.5},
    {"gain", Real, "scale/alpha/gain/factor/beta/coeff/gamma/k/multiplier", "", 0.25, 2.5},
    {"bias", Real, "offset/bias/shift/base/delta/baseline", "", -1.5, 1.5},

    {"element", Any, "value/val/v", "values/data/buffer", 1, 20},
    {"part", AnyPart, "value", "components", 1, 20},
    {"affine", Affine, "M/matrix", "matrices", -0.5, 2.5, 0, Fill::Definite},
    {"plane", Plane, "plane", "planes", -1.5, 1.5, 0.5},
    {"threshold", Real, "threshold/cutoff/limit/level/tol/margin", ""},
    {"lower", Real, "lower/lo/min_value/lower_bound/floor_value", ""},
    {"upper", Real, "upper/hi/max_value/upper_bound/cap", ""},
    {"dt", Real, "dt/dt/dt/timestep/delta_t", "", 0.05, 0.3},
    {"time", Real, "time/t/sim_time/elapsed", "", 0.1, 2},
    {"spacing", Real, "dx/cell_size/h/spacing/voxel_size", "", 0.4, 1.5},
    {"gravity", Real, "gravity/g/grav", "", 8, 10},
    {"diffusivity", Real, "kappa/diffusivity/nu/diffusion/alpha", "", 0.1, 0.8},
    {"rate", Real, "rate/relaxation/omega/strength", "", 0.1, 0.9},
    {"learning_rate", Real, "lr/learning_rate/step_size", "", 0.05, 0.4},
    {"decay", Real, "beta/decay/decay_factor/gamma", "", 0.5, 0.95},
    {"frequency", Real, "frequency/freq", "", 0.5, 3},
    {"amplitude", Real, "amplitude/amp/strength/magnitude", "", 0.25, 1.5},
    {"support", Real, "smoothing_length/support_radius/h/cutoff", "", 2, 3.5},
    {"exponent", Real, "gamma/exponent/power/sharpness", "", 1.2, 3},
    {"sigma", Real, "sigma/bandwidth/falloff/std_dev", "", 0.75, 2},
    {"softness", Real, "temperature/tau/softness", "", 0.5, 2},
    {"ground", Real, "ground_height/floor_level/ground/floor_height", "", -0.75, 0.5},
    {"stiffness", Real, "ke/stiffness/k/kp", "ke/stiffness/stiffnesses", 1.5, 4, 0.7},
    {"damping", Real, "kd/damping/c", "kd/damping/damping_coeff", 0.1, 0.9, 0.75},
    {"friction", Real, "mu/friction/friction_coeff", "mu/friction/friction_coeffs", 0.2, 0.9, 0.7},
    {"restitution", Real, "restitution/e/bounce", "restitution/bounciness", 0.2, 0.9, 0.8},
    {"rest_length", Real, "rest_length/rest/l0", "rest_length/rest_lengths/rest_len", 0.5, 2.5, 0.3},
    {"fraction", Real, "t/alpha/blend/mix/frac", "blend/alpha/mix/fractions", 0.1, 0.9, 0.6},
    {"limit", Real, "limit/max_value/bound/cap", "limit/limits/bounds", 0.5, 2, 0.7},

    {"mass", Real, "m/mass", "mass/masses", 0.5, 2.5, 0.1},
    {"inv_mass", Real, "inv_m/w/inv_mass", "inv_mass/inv_masses/inv_m", 0.4, 2},
    {"radius", Real, "radius/r/rad", "radius/radii", 0.4, 1.5, 0.4},
    {"distance", Real, "dist/d/distance", "dist/distances", 0.1, 3},
    {"sdf", Real, "d/phi/sdf/gap", "sdf/phi/signed_dist/gaps", -1.5, 1.5},
    {"speed", Real, "speed/v_mag", "speed/speeds", 0.1, 3},
    {"energy", Real, "energy/e", "energy/energies", 0.1, 3},
    {"density", Real, "rho/density/dens", "rho/density/densities", 0.5, 2.5},
    {"pressure", Real, "p/pressure/pres", "pressure/p/pressures", -1, 2},
    {"temperature", Real, "temp/T/temperature", "temperature/temp/temperatures", 0.25, 3},
    {"concentration", Real, "c/conc/amount", "concentration/conc", 0, 1},
    {"height", Real, "h/height/elevation", "height/heights/elevation", -1, 2},
    {"divergence", Real, "div/divergence", "div/divergence", -2, 2},
    {"curvature", Real, "lap/laplacian/curv", "laplacian/lap/curvature", -2, 2},
    {"weight", Real, "w/weight/wgt", "weight/weights", 0.1, 1},
    {"area", Real, "area/a", "area/areas", 0.25, 2},
    {"volume", Real, "vol/volume", "volume/volumes/vol", 0.25, 2},
    {"strain", Real, "strain/stretch", "strain/strains", -1, 1},
    {"age", Real, "age/t_alive", "age/ages", 0.1, 3},
    {"angle", Real, "angle/theta/phi", "angle/angles/theta", -2.5, 2.5},
    {"coordinate", Real, "q/pos", "q/qpos/dof_pos/positions", -2, 2},
    {"coordinate_rate", Real, "qd/vel/rate", "qd/qvel/dof_vel/velocities", -2, 2},
    {"effort", Real, "tau/torque/effort", "tau/torques/effort/qfrc", -2, 2},
    {"action", Real, "action/ctrl/u/cmd", "act/actions/ctrl/commands", -1.5, 1.5},
    {"target", Real, "target/ref/goal", "target/targets/reference/goal", -2, 2},
    {"error", Real, "err/error/residual", "error/errors/residual", -2, 2},
    {"reward", Real, "reward/r/rew", "reward/rewards/rew", -1, 2},
    {"loss", Real, "loss/cost", "loss/losses/cost", 0, 2},
    {"activation", Real, "x/h/act/a", "x/hidden/activations/features", -2, 2},
    {"logit", Real, "logit/z/score", "logits/scores", -2, 2},
    {"probability", Real, "p/prob", "probs/probabilities", 0.05, 0.95},
    {"parameter", Real, "w/param/theta", "weights/params/w/weight", -1.5, 1.5},
    {"intercept", Real, "b/bias", "bias/biases/b", -1, 1},
    {"gradient", Real, "g/grad/dw", "grad/grads/gradients", -1.5, 1.5},
    {"moment", Real, "m/avg/moment", "exp_avg/m/moments/running_avg", -1, 1},
    {"mean", Real, "mean/mu/avg", "mean/means/mu", -1, 1},
    {"variance", Real, "var/v/variance", "var/variance/second_moment", 0.25, 2},
    {"query", Real, "q/query", "query/queries/q", -1.25, 1.25},
    {"key", Real, "k/key", "key/keys/k", -1.25, 1.25},
    {"value", Real, "v/value", "value/values/v", -2, 2},
    {"coefficient", Real, "c/coeff/w", "coeffs/coefficients/taps/kernel_weights", -1, 1},
    {"quantum", Real, "scale/step/qscale", "scales/scale/step_sizes", 0.05, 0.2, 0.5},
    {"knot", Real, "knot/edge", "knots/edges/breakpoints", -2, 2, 0, Fill::Ascending},
    {"sample", Real, "s/sample/x", "signal/samples/audio/wave", -1.5, 1.5},
    {"intensity", Real, "lum/value/gray/intensity", "image/gray/luminance/intensity", 0, 1},
    {"opacity", Real, "alpha/opacity/a", "alpha/opacity", 0, 1},
    {"sort_key", Real, "key", "keys/sort_keys/depths", -4, 4, 0, Fill::Distinct},
    {"sort_rank", Integer, "key", "keys/sort_keys/cell_ids", 0, 999, 0, Fill::Distinct},
    {"padded", Real, "v/value", "padded/halo_field", -2, 2},
    {"half", Half, "h/half", "half_values/fp16", -2, 2},
    {"depth", Real, "z/depth/d", "depth/depth_map/z_buffer", 0.5, 3},

    {"position", Vector, "x/p/pos/position", "pos/positions/x/q", -2, 2},
    {"velocity", Vector, "v/vel/u", "vel/velocities/v/qd/velocity", -2, 2},
    {"force", Vector, "f/force", "f/forces/force", -2, 2},
    {"acceleration", Vector, "a/acc/accel", "acc/accelerations/accel", -2, 2},
    {"offset", Vector, "r/offset/delta/d", "offset/offsets/displacements", -1.5, 1.5},
    {"goal", Vector, "target/goal/anchor", "target_pos/targets/goals/anchors", -2, 2, 0.3},
    {"center", Vector, "center/origin/c", "center/centers/origins", -1, 1, 0.8},
    {"pull", Vector, "gravity/g/grav", "", -3, 3},
    {"wind", Vector, "wind/flow/v_air", "wind/flow_vel/air_vel", -1.5, 1.5, 0.7},
    {"half_size", Vector, "half_extents/half_size", "half_extents/half_size", 0.5, 1.5, 0.6},
    {"spin", Vector, "w/omega/ang_vel", "omega/ang_vel/angular_velocities", -2, 2},
    {"torque", Vector, "tau/torque/t", "torque/torques/tau", -2, 2},
    {"slope", Vector, "grad/g/gradient", "grad/gradients/gradient", -2, 2},
    {"color", Vector, "c/color/rgb", "color/colors/rgb", 0, 1},
    {"tint", Vector, "tint/background/base_color", "", 0.1, 0.9},
    {"normal", Vector, "n/normal/nrm", "normal/normals", -1, 1, 0.2, Fill::Unit},
    {"direction", Vector, "d/direction/heading", "dir/directions/dirs", -1, 1, 0.1, Fill::Unit},
    {"axis", Vector, "axis/u", "axis/axes", -1, 1, 0.3, Fill::Unit},
    {"light", Vector, "light_dir/sun_dir/light", "", -1, 1, 0, Fill::Unit},
    {"inertia", Matrix, "I/inertia/M", "inertia/inertias/mass_matrix", -0.5, 2.5, 0, Fill::Definite},
    {"system", Matrix, "A/K/H", "blocks/diag_blocks/hessians/A", -0.5, 2.5, 0, Fill::Definite},
    {"deformation", Matrix, "F/def_grad", "F/def_grad/deformation", -0.5, 2.5, 0, Fill::Definite},
    {"stress", Matrix, "stress/sigma/P", "stress/stresses/sigma", -1.5, 1.5},
    {"basis", Matrix, "R/basis/frame", "rot_mat/frames/xmat/bases", -1, 1, 0.2},
    {"rest_inverse", Matrix, "Dm_inv", "Dm_inv/rest_inverse", -0.25, 0.25},
    {"frame_matrix", Matrix, "R/frame", "frames/rot_mat", -0.5, 2.5, 0, Fill::Definite},
    {"rotation", Quaternion, "q/rot/r/orientation", "rot/rotations/quat", -1, 1, 0.05, Fill::Unit},
    {"pose", Transform, "X/pose/xform/tf", "q/poses/xform/transforms", -1.5, 1.5, 0.05, Fill::Pose},
    {"mount", Transform, "X_local/local_xform/offset_tf", "local_xform/X_p/local_poses", -1.5, 1.5, 0.3, Fill::Pose},
    {"relative", Transform, "X_rel/rel/delta_tf", "rel_xform/relative_poses", -1.5, 1.5, 0, Fill::Pose},
    {"twist", Spatial, "qd/twist/v_s", "qd/twists/spatial_vel", -1.5, 1.5},
    {"wrench", Spatial, "f_s/wrench/load", "wrench/wrenches/spatial_force", -1.5, 1.5},
    {"spatial_inertia", SpatialMatrix, "I_s/inertia", "I_s/spatial_inertia", -1, 1},
    {"cdf", Real, "cdf", "cdf/cumulative", 0, 1, 0, Fill::Cumulative},

    {"seed", Integer, "seed/rng_seed/random_seed", "", 1, 999},
    {"period", Integer, "period/stride/group_size/interval", "", 2, 4},
    {"frame", Integer, "frame/step_index/iteration/tick", "", 0, 20},
    {"shift", Integer, "shift/num_bits/level", "", 1, 4},
    {"bit", Integer, "flag_active/active_bit/flag_enabled", "", 1, 2},
    {"toggle", Integer, "enabled/is_active/is_set", "enabled/selected/valid/is_active", 0, 1, 0.3, Fill::Mask, "",
     Scalar::Bool},
    {"mask", Integer, "active/enabled/valid", "active/mask/enabled/valid", 0, 1, 0, Fill::Mask},
    {"byte_mask", Integer, "active/enabled/valid", "mask/active_mask/valid", 0, 1, 0, Fill::Mask, "", Scalar::UInt8},
    {"flags", Integer, "flags/bits/state", "flags/status/state_bits", 0, 15},
    {"kind", Integer, "kind/mode/type_id", "kinds/modes/types/type_ids", 0, 3},
    {"label", Integer, "label/cls", "label/labels/classes", 0, 3},
    {"count", Integer, "count/n/num", "count/counts", 0, 12},
    {"rank", Integer, "key/rank", "keys/ranks/cell_ids/sort_keys", 0, 999},
    {"hash", Integer, "h/key/hashed", "hash/keys/hashes", 0, 99999, 0, Fill::Spread, "", Scalar::UInt32},
    {"byte", Integer, "byte/raw/level", "bytes/raw/data_u8/packed", 0, 255, 0, Fill::Spread, "", Scalar::UInt8},
    {"quantized", Integer, "q/code/qv", "quantized/q_values/codes", -20, 20, 0, Fill::Spread, "", Scalar::Int8},
    {"pcm", Integer, "pcm/raw", "pcm/raw_samples", -30000, 30000, 0, Fill::Spread, "", Scalar::Int16},
    {"reading", Integer, "raw/reading", "raw/readings/raw_u16", 100, 3000, 0, Fill::Spread, "", Scalar::UInt16},
    {"stamp", Integer, "stamp/ticks/t", "timestamps/ticks/stamps", 0, 100000, 0, Fill::Spread, "", Scalar::Int64},
    {"code", Integer, "key/code/packed", "keys/sort_keys/codes", 0, 9999999, 0, Fill::Spread, "", Scalar::UInt64},
    {"voxel", Integer, "cell/ijk/coord", "cell/cells/coords/voxels", 0, 7, 0, Fill::Spread, "", Scalar::Int32, 3},
    {"texel", Integer, "cell/ij/coord", "cell/cells/coords/tiles", 0, 7, 0, Fill::Spread, "", Scalar::Int32, 2},
    {"body", Integer, "body/b/body_id", "body/body_ids/body_index", 0, 0, 0, Fill::Index, "body"},
    {"parent", Integer, "parent/body/link", "parent/parents/parent_body", -1, 0, 0, Fill::Index, "body"},
    {"material", Integer, "mat/material/mat_id", "material/material_ids/mat_index", 0, 0, 0, Fill::Index, "material"},
    {"group", Integer, "group/segment/g", "group/group_ids/segment_ids", 0, 0, 0, Fill::Index, "group"},
    {"node", Integer, "idx/node/src", "indices/node_ids/index_map", 0, 0, 0, Fill::Index, "node"},
    {"link", Integer, "idx/slot/mapped", "mapping/remap/lookup", -1, 0, 0, Fill::Index, "node"},
    {"neighbor", Integer, "j/other/nbr", "neighbors/neighbor_ids/adjacency", 0, 0, 0, Fill::Index, "i"},
    {"candidate", Integer, "j/other/nbr", "neighbors/candidates/neighbor_list", -1, 0, 0, Fill::Index, "i"},
    {"class", Integer, "label/target/cls", "labels/targets/class_ids", 0, 0, 0, Fill::Index, "col"},
    {"used", Integer, "count/n/num", "counts/num_neighbors/neighbor_count", 1, 0, 0, Fill::Count, "slot"},
    {"length", Integer, "length/n/valid_len", "lengths/seq_lens/row_len", 1, 0, 0, Fill::Count, "col"},
    {"start", Integer, "start/begin", "offsets/row_ptr/starts", 0, 0, 0, Fill::Offsets, "entry"},
    {"order", Integer, "i/idx/index", "indices/order/sorted_ids/active_ids", 0, 0, 0, Fill::Permutation, "i"},
    {"destination", Integer, "dst/slot/mapped", "dst_index/src_to_dst/slot_map", -1, 0, 0, Fill::Permutation, "i"},
    {"block", Integer, "start/offset/base/adr", "offsets/starts/adr/first_index", 0, 4, 0, Fill::Blocks},
    {"run_start", Integer, "start", "starts", 0, 3, 0, Fill::Blocks},
    {"run_edge", Integer, "edge", "edges", 0, 0, 0, Fill::Offsets, "i"},
    {"order_in", Integer, "place", "places", 0, 0, 0, Fill::Permutation, "tile"},
    {"near_voxel", Integer, "cell", "cells", 0, 2, 0, Fill::Spread, "", Scalar::Int32, 3},
    {"wide", Integer, "size", "sizes", 8, 20},
    {"live", Integer, "count/n", "count/counts", 1, 0, 0, Fill::Count, "i"},
    {"byte_index", Integer, "index", "indices", 0, 0, 0, Fill::Index, "node", Scalar::UInt32},
    {"first", Integer, "offset/start/first/base", "", 1, 3, 0, Fill::Level},
    {"rgba", Integer, "rgba/texel", "rgba/pixels", 0, 255, 0, Fill::Spread, "", Scalar::UInt8, 4},
    {"position_in", Integer, "step/slot/column/which", "", 0, 3},
    {"small", Integer, "k/level/sel", "levels/selectors/small", 0, 3},
    {"divisor", Integer, "stride/period/base", "strides/periods/bases", 2, 5},
    {"quad", Integer, "quad/ids/corners", "quads/tets/elements", 0, 0, 0, Fill::Index, "node", Scalar::Int32, 4},
    {"shape", Integer, "shape/geom", "shape/geom/shape_id", 0, 0, 0, Fill::Index, "shape"},
    {"dof", Integer, "dof/adr", "dof/dofadr/dof_index", 0, 0, 0, Fill::Index, "dof"},
    {"world", Integer, "world/env", "world/world_id/env_id", 0, 0, 0, Fill::Index, "world"},
    {"ancestor", Integer, "parent", "parent/parent_id", -1, 0, 0, Fill::Tree, "body"},
    {"mesh", Integer, "mesh/mesh_id", "", 0, 0, 0, Fill::Mesh, "node", Scalar::UInt64},
    {"bvh", Integer, "bvh/bvh_id", "", 0, 0, 0, Fill::Hierarchy, "node", Scalar::UInt64},
    {"grid", Integer, "grid/grid_id", "", 0, 0, 0, Fill::Grid, "i", Scalar::UInt64},
    {"voxels", Integer, "volume/volume_id/sdf_volume", "", 0, 0, 0, Fill::Volume, "node", Scalar::UInt64},
});
// clang-format on

static_assert(kRoles.size() <= RoleSet().size());

constexpr std::size_t kAbstractRoles = 10;

}  // namespace

std::span<const Extent> extents() { return kExtents; }

int find_extent(std::string_view key) {
  const auto* found = std::ranges::find(kExtents, key, &Extent::key);
  if (found == kExtents.end()) throw InternalError("no extent is called " + std::string(key));
  return static_cast<int>(found - kExtents.begin());
}

std::span<const Role> roles() { return kRoles; }

const Role& find_role(std::string_view key) {
  const auto* found = std::ranges::find(kRoles, key, &Role::key);
  if (found == kRoles.end()) throw InternalError("no role is called " + std::string(key));
  return *found;
}

const Role* role_in_name(std::string_view name) {
  for (; !name.empty(); name = name.substr(0, name.find('_') == std::string_view::npos ? 0 : name.rfind('_'))) {
    for (std::size_t start = 0; start < name.size(); start = std::min(name.find('_', start), name.size()) + 1) {
      if (const Role* found = find_by(kRoles, name.substr(start), &Role::key)) return found;
    }
  }
  return nullptr;
}

const Role* general_role(const Role& role) {
  if (role.is_setting() || (role.form == Real && role.uniform_rate > 0.5)) return nullptr;
  if (role.key == "inv_mass" || role.key == "angle") return nullptr;  // No one sums, grades or clamps those.
  if (role.form <= Matrix) return &kRoles[static_cast<int>(role.form)];
  const bool plain = role.form == Integer && role.fill == Fill::Spread && role.integer_count == 1;
  return plain && role.integer == Scalar::Int32 && role.key != "kind" && role.key != "flags" ? &kRoles[3] : nullptr;
}

bool is_abstract(const Role& role) { return role_number(role) < kAbstractRoles; }

std::span<const Type> named_types() {
  static const std::vector<Type> all = [] {
    std::vector<Type> types;
    for (int number = 0; number <= static_cast<int>(Scalar::Float64); ++number) {
      const auto scalar = static_cast<Scalar>(number);
      types.emplace_back(scalar);
      for (int width = 2; width <= 4 && scalar != Scalar::Bool; ++width) {
        types.push_back(Type::vector(width, scalar));
        if (is_float(scalar)) types.push_back(Type::matrix(width, width, scalar));
      }
      if (is_float(scalar))
        types.insert(types.end(), {Type::vector(6, scalar), Type::matrix(6, 6, scalar), Type::quaternion(scalar),
                                   Type::transform(scalar)});
    }
    return types;
  }();
  return all;
}

Type type_of(const Role& role, Scalar real, int width) {
  switch (role.form) {
    case Real:
    case Any:
    case AnyPart: return real;
    case Affine: return Type::matrix(4, 4, real);
    case Plane: return Type::vector(4, real);
    case Vector: return Type::vector(width, real);
    case Matrix: return Type::matrix(width, width, real);
    case Quaternion: return Type::quaternion(real);
    case Transform: return Type::transform(real);
    case Spatial: return Type::vector(6, real);
    case SpatialMatrix: return Type::matrix(6, 6, real);
    case Half: return Scalar::Float16;
    case Integer: break;
  }
  return role.integer_count == 1 ? Type(role.integer) : Type::vector(role.integer_count, role.integer);
}

}  // namespace kgen::gen
