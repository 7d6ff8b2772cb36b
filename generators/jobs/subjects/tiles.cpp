// Work that a block of threads shares, through tiles.
#include "generators/jobs/subject.h"

namespace kgen::gen {

const SubjectText kTileSubject = {
    "block", "i/b/block/env", "num_blocks/batch_size/n", "", "BlockParams/SolverConfig/Sizes", R"py(
# transform each entry
J:
    def entry_of/feature/shape_entry(v):
        return {curve(v)|tree(v)}
    J/A/rows = wp.tile_map(entry_of(wp.tile_load(&J/jacobian/A:coefficient[$i, *#unit, *#col], shape=(#UNIT, #COL){|, storage="shared"|, offset=(0, 0)|, bounds_check=False})))
rhs/b = wp.tile_load(&rhs/b:datum[$i, *#unit], shape={#UNIT|(#UNIT,)})
damping/diag = {wp.tile_load(&damping/armature:positive[$i, *#unit], shape=#UNIT)|wp.tile_ones(shape=#UNIT, dtype=float)|wp.tile_full(shape=#UNIT, value=$damping:positive, dtype=float)}
gram/JJt = wp.tile_matmul(J, wp.tile_transpose(J))
# multiply the rows by their transpose
gram:
    need J
    gram/JJt = wp.tile_zeros(shape=(#UNIT, #UNIT), dtype=float)
    wp.tile_matmul(J, wp.tile_transpose(J), gram{|, alpha=0.5})
# weigh the entries of the right-hand side
rhs:
    def weighted/combine/blend(v, w):
        return tree(v, w)
    rhs/b = wp.tile_map(weighted(wp.tile_load(&rhs/b:datum[$i, *#unit], shape=#UNIT), wp.tile_load(&row_weight:weight[$i, *#unit], shape=#UNIT)))
# damp the normal equations
system/H = wp.tile_diag_add(gram, damping)
# factor and solve
solution/x = wp.tile_cholesky_solve(wp.tile_cholesky(system), rhs{|, fill_mode="lower"})
# solve by two substitutions
solution:
    L/factor = wp.tile_cholesky(system)
    halfway/y = wp.tile_lower_solve(L, rhs)
    solution/x = wp.tile_upper_solve(wp.tile_transpose(L), halfway)
# factor and solve in place
solution:
    need system, rhs
    wp.tile_cholesky_inplace(system{|, fill_mode="lower"})
    wp.tile_lower_solve_inplace(system, rhs)
    wp.tile_upper_solve_inplace(wp.tile_transpose(system), rhs)
    solution/x = rhs
term/v = {curve(&values/x:datum[$i, k])|tree(&a/x:datum[$i, k], &b/y:datum[$i, k])|wp.abs(tree(&residual:error[$i, k]))|&weights:weight[k] * curve(&values/x:datum[$i, k])}

# solve a damped least-squares problem in each block
job solve_normal_equations/cholesky_solve/lm_step:
    wp.tile_store(@x/solution/dq:datum[$i, *#unit], solution{| * $step_size:fraction})
    ? wp.tile_store(@gram_out/hessian:datum[$i, *#unit, *#unit], wp.tile_matmul(J, wp.tile_transpose(J)))
# multiply two matrices in each block
job tile_gemm/batched_matmul/dense_layer:
    right/B = wp.tile_load(&B/weights:coefficient[{$i, *#col, *#key|*#col, *#key}], shape=(#COL, #KEY))
    product/C = wp.tile_matmul(J, right)
    ? product += wp.tile_broadcast(wp.tile_load(&bias:intercept[*#key], shape=#KEY), shape=(#UNIT, #KEY))
    ? product = {wp.tile_map(wp.tanh(product))|product * $alpha:fraction|wp.tile_map(wp.abs(product))}
    {wp.tile_store(@C/out:datum[$i, *#unit, *#key], product)|wp.tile_atomic_add(@C/total:datum[*#unit, *#key], product)}
# sum each row with the threads of a block
job block_sum/row_reduce/strided_dot:
    partial/acc = float(0.0)
    for k/j in range(lane, #col, wp.block_dim()):
        partial += term
    total/block_total = wp.tile_sum(wp.tile(partial{|, preserve_type=True}))
    if lane == 0:
        @totals/out:datum[$i] = {total[0]|wp.tile_extract(total, 0)}{| / float(#col)| * $scale:gain}
# find the largest entry of each row with the threads of a block
job block_max/row_max:
    partial/best = float(-8.0)
    k/j = lane
    while[4] k < #col:
        partial = wp.max(partial, term)
        k += wp.block_dim()
    largest/block_best = {wp.tile_max(wp.tile(partial))|wp.tile_reduce(wp.max, wp.tile(partial))}
    if lane == 0:
        @maxima/out:datum[$i] = largest[0]
# scale each row by a total, with the threads of a block
job normalize_rows/block_normalize:
    partial/acc = float(0.0)
    for k/j in range(lane, #col, wp.block_dim()):
        partial += term * term
    total = wp.tile_sum(wp.tile(partial))
    for n/c in range(lane, #col, wp.block_dim()):
        @normalized/out:weight[$i, n] = &source/x:datum[$i, n] / (total[0] + $epsilon:quantum)
# gather the listed entries in each block
job gather_tile/load_indexed:
    def entry_of/convert/decode(v):
        return {curve(v)|tree(v)}
    chosen/ids = wp.tile_load(&indices/ids:node[$i, *#unit], shape=(#UNIT,), storage="shared")
    picked/values = wp.tile_load_indexed(&table/data:datum[*#node], indices=chosen, shape=(#UNIT,){|, axis=0})
    wp.tile_store(@out/gathered:datum[$i, *#unit, *#batch], wp.tile_broadcast(wp.tile_reshape(wp.tile_map(entry_of(picked)), shape=(#UNIT, 1)), shape=(#UNIT, 2)))
# combine several arrays in each block, entry by entry
job tile_elementwise/fused_update:
    def update/combine/formula(a, b, c):
        return {tree(a, b, c)|curve(a, b, c)}
    first/x = wp.tile_load(&x/a:datum[$i, *#col], shape=#COL)
    second/y = wp.tile_load(&y/b:datum[$i, *#col], shape=#COL{|, storage="shared"})
    third/ramp = {wp.tile_arange(#COL, dtype=float)|wp.tile_load(&z/c:datum[*#col], shape=#COL)|wp.tile_astype(wp.tile_arange(#COL, dtype=int), dtype=float)}
    combined/result = wp.tile_map(update(first, second, third))
    ? combined = wp.tile_map(wp.mul(combined, second))
    wp.tile_store(@out/result:datum[$i, *#col], combined)
# count the entries of each row that pass a test, with the threads of a block
job block_count/count_matches:
    found/count = int(0)
    for k/j in range(lane, #col, wp.block_dim()):
        if test(term):
            found += 1
    shared/counts = wp.tile(found)
    total = wp.tile_sum(shared)
    if lane == 0:
        @counts/num_matches:count[$i] = {total[0]|wp.tile_extract(total, 0)}
)py", 1, true, true};

}  // namespace kgen::gen
