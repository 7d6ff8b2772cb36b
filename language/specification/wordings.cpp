#include "language/specification/wordings.h"

#include <algorithm>

namespace kgen::specification {
namespace {

struct Wording {
  std::string_view builtin;
  std::string_view words;
};

constexpr Wording kWordings[] = {
    {"abs", "|$0|"},
    {"add", "the sum of $0 and $1"},
    {"argmax", "the index of the largest component of $0"},
    {"argmin", "the index of the smallest component of $0"},
    {"block_dim", "the number of threads in a block"},
    {"ceil", "⌈$0⌉"},
    {"clamp", "$0 clamped to [$1, $2]"},
    {"closest_point_edge_edge",
     "the 3-vector (s, t, distance) of the closest points of the segments from $0 to $1 and from $2 to $3, with "
     "tolerance $4"},
    {"constant", "$0"},
    {"cross", "the cross product of $0 and $1"},
    {"cw_div", "the componentwise quotient of $0 and $1"},
    {"cw_mul", "the componentwise product of $0 and $1"},
    {"ddot", "the sum of the products of the entries of $0 and $1"},
    {"determinant", "det($0)"},
    {"diag", "the diagonal matrix with $0 on its diagonal"},
    {"div", "the quotient of $0 and $1"},
    {"dot", "⟨$0, $1⟩"},
    {"eig3", "the eigenvectors and eigenvalues of $0"},
    {"floor", "⌊$0⌋"},
    {"frac", "the fractional part of $0"},
    {"get_diag", "the diagonal of $0"},
    {"hash_grid_point_id", "the point at place $1 in the cell order of the hash grid $0"},
    {"hash_grid_query", "the candidates that the hash grid $0 finds within $2 of $1"},
    {"inverse", "the inverse of $0"},
    {"isfinite", "$0 is finite"},
    {"isinf", "$0 is infinite"},
    {"isnan", "$0 is not a number"},
    {"len", "the number of elements of $0"},
    {"length", "‖$0‖"},
    {"length_sq", "‖$0‖²"},
    {"lerp", "the linear interpolation from $0 to $1 at $2"},
    {"log", "ln($0)"},
    {"lower_bound", "the index of the first element of the sorted array $0 that is not below $1"},
    {"mesh_eval_face_normal", "the unit normal of face $1 of the mesh $0"},
    {"mesh_eval_position", "the point of the mesh $0 on face $1 at barycentric ($2, $3)"},
    {"mesh_eval_velocity", "the velocity of the mesh $0 on face $1 at barycentric ($2, $3)"},
    {"mesh_get_index", "entry $1 of the index list of the mesh $0"},
    {"mesh_get_point", "the point that entry $1 of the index list of the mesh $0 names"},
    {"mesh_query_point", "the signed closest-point query on the mesh $0 from $1 within $2"},
    {"mesh_query_point_no_sign", "the unsigned closest-point query on the mesh $0 from $1 within $2"},
    {"mesh_query_ray", "the query on the mesh $0 of a ray from $1 along $2 up to $3"},
    {"mul", "the product of $0 and $1"},
    {"neg", "the negative of $0"},
    {"nonzero", "1 if $0 is not zero, and 0 if it is"},
    {"norm_l2", "‖$0‖"},
    {"normalize", "the unit vector along $0"},
    {"outer", "the outer product of $0 and $1"},
    {"pow", "$0 to the power $1"},
    {"quat_from_axis_angle", "the quaternion that turns about the axis $0 by the angle $1"},
    {"quat_identity", "the identity quaternion"},
    {"quat_inverse", "the conjugate of the quaternion $0"},
    {"quat_rotate", "$1 rotated by the quaternion $0"},
    {"quat_rotate_inv", "$1 rotated by the inverse of the quaternion $0"},
    {"quat_slerp", "the spherical interpolation from $0 to $1 at $2"},
    {"quat_to_axis_angle", "the axis and the angle of the quaternion $0"},
    {"quat_to_matrix", "the rotation matrix of the quaternion $0"},
    {"rand_init", "Warp's random state for the seed $0 and the offset $1"},
    {"randf", "the next uniform number in [0, 1) from the random state $0"},
    {"randf", "the next uniform number in [$1, $2) from the random state $0"},
    {"randi", "the next uniform integer in [$1, $2) from the random state $0"},
    {"randn", "the next standard normal number from the random state $0"},
    {"rint", "$0 rounded to the nearest whole number, ties to even"},
    {"round", "$0 rounded to the nearest whole number, ties away from zero"},
    {"sign", "−1 if $0 is negative, and 1 if not"},
    {"skew", "the skew-symmetric matrix of $0"},
    {"smoothstep", "the smooth step from $0 to $1 at $2"},
    {"spatial_bottom", "the last three components of $0"},
    {"spatial_dot", "⟨$0, $1⟩"},
    {"spatial_top", "the first three components of $0"},
    {"sqrt", "√($0)"},
    {"static", "$0"},
    {"step", "1 if $0 is negative, and 0 if not"},
    {"sub", "the difference of $0 and $1"},
    {"svd3", "the factors U, σ and V of the singular value decomposition of $0"},
    {"tid", "the index of the thread"},
    {"trace", "tr($0)"},
    {"transform_get_rotation", "the rotation of $0"},
    {"transform_get_translation", "the translation of $0"},
    {"transform_identity", "the identity transform"},
    {"transform_inverse", "the inverse of the transform $0"},
    {"transform_multiply", "the transform $0 composed with $1"},
    {"transform_point", "the point $1 moved by the transform $0"},
    {"transform_vector", "the vector $1 rotated by the transform $0"},
    {"transpose", "the transpose of $0"},
    {"trunc", "$0 rounded towards zero"},
    {"where", "$1 if $0, and $2 if not"},
};

static_assert(std::ranges::is_sorted(kWordings, {}, &Wording::builtin));

}  // namespace

std::string_view wording_of(std::string_view builtin, std::size_t arguments) {
  for (const Wording& wording : std::ranges::equal_range(kWordings, builtin, {}, &Wording::builtin)) {
    std::size_t taken = 0;
    for (std::size_t at = wording.words.find('$'); at != std::string_view::npos; at = wording.words.find('$', at + 1))
      taken = std::max<std::size_t>(taken, wording.words[at + 1] - '0' + 1);
    if (taken == arguments) return wording.words;
  }
  return "";
}

}  // namespace kgen::specification
