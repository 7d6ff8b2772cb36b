// Sparse and small dense linear algebra, a row or a system for each thread.
#include "generators/jobs/subject.h"

namespace kgen::gen {

const SubjectText kSparseSubject = {
    "row", "row/tid/i", "num_rows/n/nrow", "batch", "SolverParams/IterationConfig/Tolerances", R"py(
begin/start = &row_offsets/row_ptr/indptr:start[$i]
end/stop = &row_offsets:start[$i + 1]
column/col/j = &columns/col_indices/indices:neighbor[k]
entry/a = &values/nonzeros/A_values:coefficient[k]{|| * &column_scale:positive[column]}
# multiply the row by the vector
product:
    product/acc/total = float(0.0)
    for k/e/idx in range(begin, end):
        ? if &is_fixed/dirichlet:toggle[column]:
            continue
        product += entry * &x/x_in:datum[column]
# multiply the padded row by the vector
product:
    product/acc/total = float(0.0)
    for s/k in range(#slot):
        neighbour/col = &ell_columns/padded_columns:candidate[$i, s]
        if neighbour {>= 0|!= -1}:
            product += &ell_values/padded_values:coefficient[$i, s] * &x/x_in:datum[neighbour]
# multiply the dense row by the vector
product:
    product/acc/total = float(0.0)
    for c/j in range(#i):
        product += &A/matrix:coefficient[$i, c] * &x/x_in:datum[c]
# multiply the tridiagonal row by the vector
product:
    product/acc = &main_diagonal:positive[$i] * &x/x_in:datum[$i]
    if $i > 0:
        product += &lower_diagonal:coefficient[$i] * &x:datum[$i - 1]
    next_row/below = $i + 1
    if next_row < #i:
        product += &upper_diagonal:coefficient[$i] * &x:datum[next_row]
pivot/diag = &diagonal/diag:positive[$i]{| + $shift/regularization:fraction}
# look for the entry on the diagonal
pivot:
    pivot/diag = float(1.0)
    for m/e in range(begin, end):
        if &columns/col_indices/indices:neighbor[m] == $i:
            pivot {=|+=} 1.0 + wp.abs(&values/nonzeros/A_values:coefficient[m])
            ? break
residual/r = &b/rhs:datum[$i] - product
system/g = &system_of_row/row_world:group[$i]
# take the step length of the system
alpha:
    curvature/p_Ap = &p_Ap/curvature:energy[system]
    alpha/step = 0.0
    if curvature > $breakdown_tolerance:fraction:
        alpha = &rz_old/r_dot_z:energy[system] / curvature
alpha/step = {$alpha:fraction|&alphas:fraction[system]}

# multiply a sparse matrix by a vector
job spmv/csr_matvec/sparse_mv/matvec:
    ? if &converged/done:toggle[system]:
        return
    @y/y_out:datum[$i] = {product|$alpha:gain * product + $beta:fraction * &y_in:datum[$i]|product + $shift:fraction * &x/x_in:datum[$i]}
    ? wp.atomic_add(@x_dot_y/quadratic_form:energy[{0|system}], product * &x/x_in:datum[$i])
# multiply the transpose of a sparse matrix by a vector
job spmv_transpose/csr_rmatvec:
    weight/xi = &x/x_in:datum[$i]{| * $alpha:gain}
    for k/e in range(begin, end):
        wp.atomic_add(@y/y_out:datum[column], entry * weight)
# multiply a block-sparse matrix by a vector
job bsr_matvec/block_spmv:
    total/acc = wp.vec3({|0.0})
    for k/e in range(begin, end):
        total += {&blocks/block_values:stress[k]|wp.transpose(&blocks/block_values:stress[k])} * &x/x_in:offset[column]
    ? total += &diagonal_blocks:system[$i] * &x/x_in:offset[$i]
    @y/y_out:offset[$i] = {total|wp.inverse(&preconditioner_blocks:system[$i]) * (&b/rhs:offset[$i] - total)}
# multiply a sparse matrix by a dense one
job spmm/sparse_dense_product:
    need begin, end
    for c/col in range(#col):
        total/acc = float(0.0)
        for k/e in range(begin, end):
            total += entry * &B/dense:datum[column, c]
        @C/product_out:datum[$i, c] = total{| + &bias:intercept[c]| / pivot}
# take one Jacobi step for each row
job jacobi_step/relax/smooth:
    current/xi = &x/x_in:datum[$i]
    ? if &is_fixed/dirichlet:toggle[$i]:
        @x_out/x_next:datum[$i] = {current|&boundary_value:datum[$i]}
        return
    updated/x_new = current + {|$omega:rate * }residual / pivot
    ? updated = &x_prev:datum[$i] + $chebyshev_weight:positive * (updated - &x_prev:datum[$i])
    ? if updated < &lower_bound:mean[$i]:
        updated = &lower_bound:mean[$i]
    @x_out/x_next:datum[$i] = updated
    ? wp.atomic_add(@residual_norm/r_norm_sq:error[{0|system}], residual * residual)
# update the solution and the residual of a conjugate-gradient iteration
job cg_update/cg_step/update_x_r:
    ? if {&converged/done:toggle[system]|&iteration:count[system] >= $max_iterations:period}:
        return
    @x_out/solution:datum[$i] += alpha * &p/direction:datum[$i]
    remaining/r = &r_in/residual_in:error[$i] - alpha * {&Ap:datum[$i]|product}
    @r_out/residual_out:error[$i] = remaining
    scaled/z = remaining{| / pivot| * &inv_diagonal:inv_mass[$i]}
    ? @z_out/preconditioned:error[$i] = scaled
    wp.atomic_add(@rz_new:error[system], remaining * scaled)
# compute the residual of each row
job compute_residual/row_residuals:
    @r/residual_out:error[$i] = residual
    ? @inv_diagonal/preconditioner:inv_mass[$i] = 1.0 / pivot
    ? wp.atomic_max(@max_residual:error[{0|system}], wp.abs(residual))
# solve a small triangular system for each thread
job forward_substitution/solve_lower/triangular_solve:
    ? if not &needs_solve:toggle[$i]:
        return
    for r/row in range(#unit):
        remainder/s = &b/rhs:datum[$i, r]
        for c/k in range({#unit|r + 1}):
            if c < r:
                remainder -= &L/factor:coefficient[$i, r, c] * @y/solution:datum[$i, c]
        @y/solution:datum[$i, r] = remainder / &L_diagonal/pivots:positive[$i, r]
# multiply two small matrices for each thread
job batched_matmul/small_gemm/gram_matrix:
    for r/row in range(#unit):
        for c/col in range(#unit):
            total/acc = float(0.0)
            for n/k in range(#col):
                total += &A/left:coefficient[$i, r, n] * {&B/right:coefficient[$i, n, c]|&weights:weight[$i, n] * &A:coefficient[$i, c, n]}
            ? if r == c:
                total += {$damping|&regularization:fraction[$i]}
            @C/product_out:datum[$i, r, c] = total
# solve a tridiagonal system of three unknowns for each thread
job thomas_solve/solve_tridiagonal:
    # eliminate downwards
    c0 = &upper:quantum[$i, 0] / &diagonal:positive[$i, 0]
    d0 = &rhs:datum[$i, 0] / &diagonal:positive[$i, 0]
    pivot1 = &diagonal:positive[$i, 1] - &lower:quantum[$i, 1] * c0
    c1 = &upper:quantum[$i, 1] / pivot1
    d1 = (&rhs:datum[$i, 1] - &lower:quantum[$i, 1] * d0) / pivot1
    pivot2 = &diagonal:positive[$i, 2] - &lower:quantum[$i, 2] * c1
    # substitute upwards
    x2 = (&rhs:datum[$i, 2] - &lower:quantum[$i, 2] * d1) / pivot2
    x1 = d1 - c1 * x2
    @solution/x:datum[$i, 0] = d0 - c0 * x1
    @solution:datum[$i, 1] = x1
    @solution:datum[$i, 2] = x2
)py"};

}  // namespace kgen::gen
