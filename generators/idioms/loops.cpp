// Loops that suit every domain.
#include "generators/idioms/catalog.h"

namespace kgen::gen {

// clang-format off
const IdiomList kLoopIdioms = {
    {"row_sum/reduce_row/accumulate", "sum over a row", R"py(
        total/acc/s:scalar = float(0.0)
        for k/c/col in range({#col|$length}):
            total += vary(&scalar[$here, k]))py"},
    {"weighted_sum/dot_rows/contract", "accumulate a weighted sum", R"py(
        acc/total:$scalar = $scalar
        for k/t/tap in range({#tap|2~4}):
            acc += &coefficient[k] * {&scalar2[$here, k]|vary(&scalar2[k])})py"},
    {"row_max/row_extreme/reduce_max", "find the largest value of a row", R"py(
        best/peak:scalar = &scalar[$here, 0]
        for k/c in range(1, #col):
            best = wp.max(best, &scalar[$here, k]))py"},
    {"argmin/closest_entry/best_match", "find the closest entry of a table", R"py(
        best/best_dist = float(10.0)
        best_index/nearest:label = int(0)
        for k/c in range(#knot):
            d/dist = wp.abs($scalar - &knot[k])
            if d < best:
                best = d
                best_index = k
        gap/residual:distance = best)py"},
    {"window_sum/fir/correlate", "correlate a window with a filter", R"py(
        acc/s:scalar = float(0.0)
        for k/t in range({#tap|3}):
            acc += &scalar[$i + k] * &coefficient[k])py"},
    {"strided_sum/pool/downsample", "sum a block of consecutive entries", R"py(
        base/start/first = $i * #tap
        total/acc:scalar = float(0.0)
        for k/c in range(#tap):
            total += {&scalar[base + k]|vary(&scalar[base + k])})py"},
    {"segment_sum/csr_row/spmv", "sum over a variable-length segment", R"py(
        start/beg = &start[$i]
        end/stop = &start[$i + 1]
        total/acc:scalar = float(0.0)
        for k/e in range(start, end):
            total += &coefficient[k] * {&scalar[&node[k]]|$scalar2})py"},
    {"iterate/relax/fixed_point", "relax the value over several iterations", R"py(
        x/cur:$scalar = $scalar
        for it in range({#step|2~5}):
            x = {x + $rate * ($scalar2 - x)|$decay * x + $scalar2 * $dt|x - $dt * wp.sin(x)|0.5 * (x + wp.cos(x))})py"},
    {"series/power_series/taylor", "sum a power series", R"py(
        term/t = float(1.0)
        total/s:$scalar = float({0.0|1.0})
        for n/k in range(1, {4~6|#step + 1}):
            term *= $scalar / float(n)
            total += term)py"},
    {"horner/eval_polynomial", "evaluate a polynomial by Horner's rule", R"py(
        acc/p:$scalar = float(0.0)
        for k/d in range({#tap|3}):
            acc = acc * $scalar + &coefficient[k])py"},
    {"harmonics/fourier_sum/octaves", "sum a few harmonics", R"py(
        total/s:$scalar = float(0.0)
        for k/n in range(1, {3~5|#step + 1}):
            total += {wp.sin|wp.cos}(float(k) * $scalar) / float(k))py"},
    {"masked_sum/sum_valid/filtered_total", "sum the entries that pass a test", R"py(
        total/acc:$scalar = {$scalar|vary($scalar)}
        for k/c in range({#col|#knot}):
            v/item/entry = &scalar2[k]
            if {test(v)|&mask[k] == 0}:
                continue
            total += {v * $scalar|vary(v)})py"},
    {"sum_until/accumulate_until/bounded_sum", "accumulate until a limit is passed", R"py(
        total/acc:$scalar = $scalar
        for k/c in range({#time|#knot}):
            total += {|$gain *} &weight[k]
            if total > {$limit|1.0~2.0}:
                break)py"},
    {"find_first/search/first_above", "find the first entry above the value", R"py(
        found/hit:label = int(-1)
        for k/c in range(#knot):
            if &knot[k] > $scalar:
                found = k
                break)py"},
    {"count_above/rank/count_matches", "count the entries above the value", R"py(
        n/count/hits:count = int(0)
        for k/c in range({#knot|#col}):
            if &scalar2[k] > $scalar {|and &mask[k] != 0}:
                n += 1)py"},
    {"halve/reduce_range/normalize_exponent", "halve the value until it is small", R"py(
        x/m:$scalar = $scalar
        steps/n:count = int(0)
        while wp.abs(x) > 0.1~0.25 and steps < 2~3:
            x *= 0.5
            steps += 1)py"},
    {"march/advance/step_until", "advance in steps until a bound is reached", R"py(
        x/cur:$scalar = $scalar
        n/k = int(0)
        while n < {#step|3~6}:
            x += {$dt|$rate} * {$positive|(1.5 + wp.sin(x))}
            n += 1)py"},
    {"bisect/binary_search/lookup_table", "interpolate in a sorted table", R"py(
        lo/left = int(0)
        hi/right = #knot - 1
        # binary search for the interval
        while hi - lo > 1:
            mid = (lo + hi) // 2
            if &knot[mid] <= $scalar:
                lo = mid
            else:
                hi = mid
        y/looked_up:$scalar = {0.5 * (&value[lo] + &value[hi])|&value[lo] + ($scalar - &knot[lo]) * (&value[hi] - &value[lo])})py"},
    {"grid_stride/strided_total", "sum every other entry", R"py(
        k/c = int(0)
        total/acc:$scalar = $scalar
        while k < #knot:
            total += {&scalar2[k] * $scalar|vary(&scalar2[k])}
            k += 2)py"},
    {"substep/advance_vector", "advance the vector in several substeps", R"py(
        r/cur:$vector = $vector
        for it in range({#step|2~4}):
            r += ({$vector2 - r|$vector2 - r * $damping}) * $dt)py"},
    {"weighted_average/blend_vectors", "accumulate weighted vectors", R"py(
        acc/total:$vector = $vector
        for k/c in range({#tap|#source}):
            acc += {&vector2[k]|(&vector2[k] - $vector)} * &weight[k])py"},
    {"fill_row/broadcast_row/expand", "write a row of scaled copies", R"py(
        for k/c in range(#col):
            @rows/expanded/table:$scalar[$here, k] = $scalar * &coefficient[k] {|+ &intercept[k]})py"},
    {"double_sum/table_sum/accumulate_2d", "sum over a table", R"py(
        total/acc:$scalar = {$scalar|vary($scalar)}
        for a/m/r in range({#unit|2~3}):
            for b/n/c in range({#tap|2~3}):
                total += {&coefficient[a, b] * $scalar|vary(&scalar2[a, b])})py"},
    {"pair_sum/all_pairs/cross_terms", "sum over all pairs of two lists", R"py(
        total/acc:$scalar = float(0.0)
        for a/m/p in range({#source|2~3}):
            u/outer = {&scalar2[a] * $scalar|tree(&scalar2[a], $scalar)}
            for b/n/q in range({#tap|2~3}):
                total += {u * &coefficient[b]|vary(u - &coefficient[b])})py"},
    {"triangular_sum/lower_triangle", "sum over the lower triangle", R"py(
        total/acc:$scalar = $scalar
        for a/m/r in range({#col|3~4}):
            for b/n/c in range(a + 1):
                total += {&coefficient[a] * &coefficient[b]|&scalar2[a] * &coefficient[b]|$scalar * &coefficient[a, b]} {|* $fraction})py"},
    {"max_of_sums/best_row/max_pool_sum", "take the largest of several sums", R"py(
        best/peak:$scalar = $scalar
        for a/m/g in range({#group|2~3}):
            s/partial = float(0.0)
            for b/n/k in range({#tap|2~3}):
                s += {vary(&scalar2[a * #tap + b])|&coefficient[a, b] * $scalar}
            best = wp.max(best, s))py"},
    {"two_layer/sum_of_products/blockwise", "combine the sums of several blocks", R"py(
        total/acc:$scalar = float(0.0)
        for a/m/blk in range({#unit|2~3}):
            s/partial = {$scalar|&intercept[a]}
            for b/n/k in range({#tap|2~3}):
                s += &coefficient[{a * #tap + b|a, b}] * {$scalar|&scalar2[b]}
            total += {vary(s)|s * &weight[a]})py"},
    {"nested_steps/substep_loop/multi_pass", "refine the value in nested passes", R"py(
        x/cur:$scalar = $scalar
        for a/m/p in range({#source|2~3}):
            goal/drive = {&scalar2[a]|vary(&scalar2[a])}
            for it in range({#step|2~3}):
                x += {$dt * (goal - x)|$dt * goal|$rate * wp.sin(goal - x)})py"},
    {"conditional_pairs/sparse_pairs/count_pairs", "sum over the pairs that pass a test", R"py(
        total/acc:$scalar = $scalar
        for a/m/p in range({#source|2~3}):
            for b/n/q in range({#tap|2~3}):
                d/diff = &scalar2[a] - &coefficient[b]
                if test(d):
                    total += {d * $scalar|vary(d)})py"},
    {"skip_diagonal/off_diagonal_sum", "sum over pairs of distinct entries", R"py(
        total/acc:$scalar = $scalar
        for a/m/p in range(#tap):
            for b/n/q in range(#tap):
                if a == b:
                    continue
                total += {|$scalar *} vary(&scalar2[a]) * &coefficient[b])py"},
    {"index_pattern/lattice_sum", "sum a function of two counters", R"py(
        total/acc:$scalar = float(0.0)
        for a/m/u in range(2~3):
            for b/n/v in range({2~4|#tap}):
                total += {vary($scalar) / float(a + b + 1)|$scalar * float(a - b) + $scalar2|wp.sin($scalar * float(a) + float(b))})py"},
    {"triple_sum/tensor_contract", "contract three short axes", R"py(
        total/acc:$scalar = $scalar
        for a/m in range(2):
            for b/n in range({2|#unit}):
                for c/p in range({2|#tap}):
                    total += &coefficient[a] * &scalar2[b] * {&weight[c]|vary(&weight[c])})py"},
    {"frobenius/entrywise_sum/matrix_total", "sum over the entries of a matrix", R"py(
        total/acc:scalar = float(0.0)
        for r/a in range(DIM):
            for c/b in range(DIM):
                total += {$matrix[r, c] * $matrix[r, c]|$matrix[r, c] * $matrix2[c, r]|wp.abs($matrix[r, c])|vary($matrix[r, c])})py"},
    {"accumulate_vectors/sum_contributions", "accumulate vectors over two loops", R"py(
        acc/total:$vector = $vector
        for a/m/s in range({#source|2~3}):
            v/src = {&vector2[a]|&vector2[a] - $vector}
            for b/n/k in range({#tap|2}):
                acc += {v * &coefficient[b]|vary(v) * &weight[b]})py"},
};
// clang-format on

}  // namespace kgen::gen
