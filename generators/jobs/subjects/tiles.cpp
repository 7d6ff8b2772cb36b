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
rhs/b = wp.tile_load(&rhs/b:datum[$i, *#unit], {shape=#UNIT|shape=(#UNIT,)|(#UNIT,)})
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
solution/x = wp.tile_cholesky_solve(wp.tile_cholesky(system, fill_mode="upper"), rhs, fill_mode="upper")
# factor and solve
solution/x = wp.tile_cholesky_solve(wp.tile_cholesky(system), rhs{|, fill_mode="lower"|, fill_mode="lower"})
# solve by two substitutions
solution:
    L/factor = wp.tile_cholesky(system)
    halfway/y = wp.tile_lower_solve(L, rhs)
    solution/x = wp.tile_upper_solve(wp.tile_transpose(L), halfway)
# factor and solve in place
solution:
    need system, rhs
    wp.tile_cholesky_inplace(system{|, fill_mode="lower"|, "lower"})
    wp.tile_lower_solve_inplace(system, rhs)
    wp.tile_upper_solve_inplace(wp.tile_transpose(system), rhs)
    solution/x = rhs
query_lo/lower = {&query_center/centers:position[$i] - wp.vec3($radius:positive)|&query_lower/lowers:position[$i]}
query_hi/upper = query_lo + {wp.vec3(2.0 * $radius:positive)|wp.vec3(1.0, 1.0, 1.0)|&query_size/extents:half_size[$i]}
term/v = {curve(&values/x:datum[$i, k])|tree(&a/x:datum[$i, k], &b/y:datum[$i, k])|wp.abs(tree(&residual:error[$i, k]))|&weights:weight[k] * curve(&values/x:datum[$i, k])}

# solve a damped least-squares problem in each block
job solve_normal_equations/cholesky_solve/lm_step:
    wp.tile_store(@x/solution/dq:datum[$i, *#unit], solution{| * $step_size:fraction})
    ? wp.tile_store(@gram_out/hessian:datum[$i, *#unit, *#unit], wp.tile_matmul(J, wp.tile_transpose(J)))
# multiply two matrices in each block
job tile_gemm/batched_matmul/dense_layer:
    right/B = wp.tile_load(&B/weights:coefficient[{$i, *#col, *#key|*#col, *#key}], {shape=|}(#COL, #KEY){||, offset=(0, 0)})
    product/C = wp.tile_matmul(J, right)
    ? wp.tile_matmul(J, wp.tile_load(&B_low/correction:coefficient[*#col, *#key], shape=(#COL, #KEY)), product)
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
    largest/block_best = {wp.tile_max(wp.tile(partial{|, preserve_type=True}))|wp.tile_reduce(wp.max, wp.tile(partial))}
    if lane == 0:
        @maxima/out:datum[$i] = {largest[0]|wp.tile_extract(largest, 0)}
# scale each row by a total, with the threads of a block
job normalize_rows/block_normalize:
    partial/acc = float(0.0)
    for k/j in range(lane, #col, wp.block_dim()):
        partial += term * term
    total = {wp.tile_sum(wp.tile(partial))|wp.tile_reduce(wp.add, wp.tile(partial, preserve_type=True))}
    for n/c in range(lane, #col, wp.block_dim()):
        @normalized/out:weight[$i, n] = &source/x:datum[$i, n] / (total[0] + $epsilon:quantum)
# gather the listed entries in each block
job gather_tile/load_indexed:
    def entry_of/convert/decode(v):
        return {curve(v)|tree(v)}
    chosen/ids = wp.tile_load(&indices/ids:node[$i, *#unit], {shape=|}(#UNIT,){|, offset=(0,)}, storage="shared"{|, bounds_check=False})
    picked/values = wp.tile_load_indexed(&table/data:datum[*#node], {indices=|}chosen, shape=(#UNIT,){|, axis=0|, offset=(0,)|, offset=(0,), axis=0})
    ? picked = {picked + rhs|wp.tile_map(wp.mul(picked, rhs))|wp.tile_map(wp.sub(picked, rhs))|wp.tile_map(wp.div(picked, damping))}
    ? picked = picked * {$scale:gain|$alpha:fraction}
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
# blend four arrays in each block, entry by entry
job tile_blend/fused_blend:
    def blend/combine/mix(a, b, c, d):
        return {tree(a, b, c, d)|curve(a, b) + tree(c, d)}
    first/x = wp.tile_load(&x/a:datum[$i, *#unit], shape=#UNIT{|, bounds_check=False})
    second/y = wp.tile_load(&y/b:datum[{$i, *#unit|*#unit}], {shape=#UNIT|(#UNIT,)})
    wp.tile_store(@out/result:datum[$i, *#unit], wp.tile_map(blend(first, second, rhs, damping)){| * $scale:gain})
# gather a row in shared memory with the threads of a block
job stage_row/scatter_to_tile:
    staged/shared = wp.tile_zeros({shape=#COL|shape=(#COL,)}, dtype=float, storage="shared")
    for base/start in range(0, #COL, wp.block_dim()):
        place/slot = base + lane
        k/j = wp.min(place, #COL - 1)
        wp.tile_scatter_masked(staged, k, term, place < #COL{| and &mask/active:mask[$i, k] != 0})
    wp.tile_store(@out/rows_out:datum[$i, *#col], {staged|wp.tile_scan_inclusive(staged)})
# gather a matrix in shared memory with the threads of a block
job stage_matrix/assemble_tile:
    staged/shared = wp.tile_zeros({shape=|}(#UNIT, #COL), dtype=float, storage="shared")
    for row/r in range(#UNIT):
        for base/start in range(0, #COL, wp.block_dim()):
            place/slot = base + lane
            k/j = wp.min(place, #COL - 1)
            wp.tile_scatter_masked(staged, row, k, term * &row_scale:weight[$i, row], place < #COL{| and k >= row})
    wp.tile_store(@out/matrices:datum[$i, *#unit, *#col], {staged|staged * $scale:gain})
# count how often each box or face is hit, with one query for each block
job block_query/count_hits/mark_overlaps:
    query = {wp.tile_bvh_query_aabb($bvh, query_lo, query_hi)|wp.tile_bvh_query_ray($bvh, query_lo, &ray_dir/directions:direction[$i])}
    while[6] wp.tile_query_valid(query):
        found/results = wp.tile_bvh_query_next(query)
        box/index = wp.untile(found)
        if box >= 0{| and test(&box_score:datum[box])| and test(tree(&box_score:datum[box], &query_score:datum[$i]))}:
            wp.atomic_add(@hit_counts/times_hit:count[box], {1|&query_weight:small[$i]})
            ? wp.atomic_add(@num_hits:count[$i], 1)
            wp.atomic_add(@hit_total:datum[$i], {tree|curve}(&box_mass:mass[box]{|, $scale:gain|, &query_score:datum[$i]}))
# mark the faces of a mesh within a box, with one query for each block
job block_mesh_query/mark_faces:
    query = wp.tile_mesh_query_aabb($mesh, query_lo, query_hi)
    while[6] wp.tile_query_valid(query):
        found/results = wp.tile_mesh_query_aabb_next(query)
        face/index = wp.untile(found)
        if face >= 0{| and test(&face_score:datum[face])}:
            {wp.atomic_add(@face_hits:count[face], 1)|wp.atomic_max(@last_query:count[face], $i + 1)}
            ? wp.atomic_add(@num_faces:count[$i], {1|&face_weight:small[face]})
            wp.atomic_add(@face_total:datum[$i], {tree|curve}(&face_value:datum[face]{|, $scale:gain|, &query_score:datum[$i]}))
# pass one value for each block through a tile
job map_through_tile/tile_round_trip:
    def entry_of/convert/shape_entry(v):
        return {curve(v)|tree(v)}
    own/x = {curve(&values/x:datum[$i])|tree(&a/x:datum[$i], &b/y:datum[$i])}
    shared/t = {wp.tile(own)|wp.tile_map(entry_of(wp.tile(own)))}
    ? shared = shared * {$scale:gain|$alpha:fraction}
    back/result = wp.untile(wp.tile_map(entry_of(shared)))
    if lane == 0:
        @out/results:datum[$i] = back{| + &bias:intercept[$i]}
)py", 1, true, true};

}  // namespace kgen::gen
