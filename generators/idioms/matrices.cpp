// Small dense linear algebra.
#include "generators/idioms/catalog.h"

namespace kgen::gen {

// clang-format off
const IdiomList kMatrixIdioms = {
    {"combine_matrices/matrix_ops", "", R"py(
        M/C/combined:$matrix = tree($matrix {|, $matrix2}))py"},
    {"mat_vec/transform_vectors/apply_matrix", "multiply the vector by a matrix", R"py(
        r/y/mapped:$vector = {$matrix * $vector|$matrix * $vector + $vector2|wp.transpose($matrix) * $vector|wp.mul($matrix, $vector)})py"},
    {"mat_mul/compose_matrices", "multiply two matrices", R"py(
        C/prod:matrix = {$matrix * $matrix2|$matrix * wp.transpose($matrix2)|$matrix * $matrix2 - $matrix2 * $matrix})py"},
    {"change_basis/rotate_tensor/congruence", "change the tensor's basis", R"py(
        M/rotated:$matrix = $basis * $matrix * wp.transpose($basis))py"},
    {"symmetrize/symmetric_part", "take the symmetric part", R"py(
        S/sym:$matrix = 0.5 * ($matrix + wp.transpose($matrix)))py"},
    {"deviator/remove_trace", "remove the isotropic part", R"py(
        mean/p = wp.trace($matrix) / float(DIM)
        dev/D:$matrix = $matrix - wp.identity() * mean)py"},
    {"determinant/volume_ratio", "compute the determinant", R"py(
        det/J:scalar = wp.determinant($matrix) {|* $gain|- 1.0})py"},
    {"invariants/trace_of", "compute a matrix invariant", R"py(
        tr/inv:scalar = {wp.trace($matrix)|wp.trace($matrix * $matrix)|wp.ddot($matrix, $matrix2)|wp.sqrt(wp.ddot($matrix, $matrix))})py"},
    {"quadratic_form/energy_norm", "evaluate a quadratic form", R"py(
        e/quad:scalar = {|0.5 *} wp.dot($vector, $matrix * {$vector|$vector2}))py"},
    {"outer_product/rank_one_update", "add an outer product", R"py(
        M/updated:$matrix = $matrix {+|-} wp.outer($vector, {$vector|$vector2}) {|* $gain|* $weight})py"},
    {"covariance/second_moment", "form the outer product about a center", R"py(
        d/r = $vector - $center
        C/cov:matrix = wp.outer(d, d) {|* $weight})py"},
    {"solve_block/block_jacobi/precondition", "solve a small linear system", R"py(
        x/sol:$vector = wp.inverse($system) * $vector)py"},
    {"invert_blocks/regularized_inverse", "invert the regularized block", R"py(
        A_reg/K = $system + wp.identity() * $rate
        A_inv/inv:matrix = wp.inverse(A_reg))py"},
    {"residual/linear_residual", "compute the residual of a linear system", R"py(
        r/res:vector = $vector - $system * $vector2)py"},
    {"jacobi_scale/diagonal_solve", "scale by the matrix's diagonal", R"py(
        r/scaled:$vector = wp.cw_mul(wp.get_diag($matrix), $vector))py"},
    {"add_diagonal/shift_diagonal", "add a diagonal matrix", R"py(
        M/shifted:$matrix = $matrix + wp.diag($vector))py"},
    {"householder/reflector", "build a Householder reflector", R"py(
        H/refl:basis = wp.identity() - 2.0 * wp.outer($normal, $normal))py"},
    {"green_strain/strain_tensor", "compute the Green strain", R"py(
        C/right_cg = wp.transpose($deformation) * $deformation
        E/green:matrix = 0.5 * (C - wp.identity()))py"},
    {"linear_stress/hooke", "apply Hooke's law to the tensor", R"py(
        sigma/S:stress = 2.0 * $stiffness * $matrix + $damping * wp.trace($matrix) * wp.identity())py"},
    {"power_iteration/dominant_direction", "run a few power iterations", R"py(
        v/u:direction = $vector
        for it in range({#step|2~4}):
            v = wp.normalize($system * v))py"},
    {"chain_product/accumulate_transforms", "accumulate a weighted sum of matrices", R"py(
        M/acc:$matrix = $matrix
        for k/c in range({#tap|2}):
            M += &matrix2[k] * &weight[k])py"},
    {"skew_matrix/cross_matrix", "multiply by the cross-product matrix", R"py(
        K/W:matrix = wp.skew($vector) * $matrix {|* $dt})py"},
    {"basis_from_axes/make_frame", "build a frame around the normal", R"py(
        t/tangent = wp.normalize(wp.cross($normal, $vector))
        b/bitangent = wp.cross($normal, t)
        R/frame:basis = {wp.matrix_from_cols|wp.matrix_from_cols|wp.matrix_from_rows}(t, b, $normal))py"},
    {"rotation_z/yaw_matrix", "build a rotation about the z axis", R"py(
        c/cos_a = wp.cos($angle)
        s/sin_a = wp.sin($angle)
        R/rot:basis = wp.mat33(c, -s, 0.0, s, c, 0.0, 0.0, 0.0, 1.0))py"},
    {"scale_matrix/diagonal_matrix", "build a diagonal matrix", R"py(
        S/D:matrix = wp.mat33($vector[0], 0.0, 0.0, 0.0, $vector[1], 0.0, 0.0, 0.0, $vector[2]))py"},
    {"rotation_2d/make_rotation", "build a plane rotation", R"py(
        c/cos_a = wp.cos($angle)
        s/sin_a = wp.sin($angle)
        R/rot:basis = wp.mat22(c, -s, s, c))py"},
    {"adjugate/cofactors", "form the adjugate", R"py(
        adj/cof:matrix = wp.mat22($matrix[1, 1], -$matrix[0, 1], -$matrix[1, 0], $matrix[0, 0]))py"},
    {"translation_matrix/make_affine", "build a translation matrix", R"py(
        T/affine:basis = wp.mat44(1.0, 0.0, 0.0, $vector[0], 0.0, 1.0, 0.0, $vector[1], 0.0, 0.0, 1.0, $vector[2], 0.0, 0.0, 0.0, 1.0))py"},
    {"matrix_row/extract_row", "combine two rows of the matrix", R"py(
        r/row:vector = $matrix[0] {+|-} $matrix[1] * $scalar)py"},
    {"static_shift/scaled_identity", "add a constant multiple of the identity", R"py(
        M/shifted:$matrix = $matrix + wp.identity() * wp.static({$GAIN * $GAIN|1.0 / $POSITIVE}))py"},
};
// clang-format on

}  // namespace kgen::gen
