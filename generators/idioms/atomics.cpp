// Scatters and reductions. Each array sees one kind of atomic, so the order of threads does not matter.
#include "generators/idioms/catalog.h"

namespace kgen::gen {

// clang-format off
const IdiomList kAtomicIdioms = {
    {"reduce_sum/sum_all/accumulate_total", "add the value to a global sum", R"py(
        wp.atomic_add(@total/sum_out/accum:$scalar[0], {$scalar|$scalar * $weight|vary($scalar)}))py"},
    {"dot_product/inner_product", "accumulate a dot product", R"py(
        wp.atomic_add(@result/dot_out/total:scalar[0], $scalar * $scalar2))py"},
    {"sum_squares/norm_squared", "accumulate a sum of squares", R"py(
        wp.atomic_add(@sum_sq/norm_sq/total:scalar[0], $scalar * $scalar {|/ float(#i)}))py"},
    {"reduce_max/global_max", "track the global maximum", R"py(
        wp.atomic_max(@max_out/peak/maximum:$scalar[0], {$scalar|wp.abs($scalar)|vary($scalar)}))py"},
    {"reduce_min/global_min", "track the global minimum", R"py(
        wp.atomic_min(@min_out/lowest/minimum:$scalar[0], {$scalar|vary($scalar)}))py"},
    {"value_range/min_max_reduce", "track the range of the values", R"py(
        wp.atomic_min(@range_min/min_out/lo_out:$scalar[0], $scalar)
        wp.atomic_max(@range_max/max_out/hi_out:$scalar[0], $scalar))py"},
    {"scatter_add/segment_reduce/group_sum", "scatter the value to its group", R"py(
        wp.atomic_add(@sums/totals/group_sum:$scalar[$group], {$scalar|$scalar * $weight})
        ? wp.atomic_add(@count[$group], 1))py"},
    {"scatter_max/segment_max", "keep the largest value of each group", R"py(
        wp.atomic_max(@group_max/maxima:$scalar[$group], $scalar))py"},
    {"transfer/exchange/move_amount", "move an amount between two nodes", R"py(
        wp.atomic_sub(@balance/node_total:$scalar[$edge[0]], $scalar)
        wp.atomic_add(@balance[$edge[1]], $scalar))py"},
    {"histogram/bin_values/build_histogram", "add the value to a histogram", R"py(
        b/bucket/slot = wp.clamp(int(($scalar {+ 1.0|- $bias}) {* $gain|/ $positive|* 1.5}), 0, #bin - 1)
        wp.atomic_add(@histogram/hist/bins:count[b], 1)
        ? wp.atomic_add(@bin_sum/bin_total:$scalar[b], $scalar))py"},
    {"count_if/tally/sum_selected", "total the values that pass a test", R"py(
        if test($scalar):
            wp.atomic_add(@total/selected_sum:$scalar[0], $scalar)
            ? wp.atomic_add(@num_selected/hits/counter:count[0], 1))py"},
    {"scatter_mapped/scatter_if_valid", "scatter the value where an index is present", R"py(
        if $link >= 0:
            wp.atomic_add(@accum/node_sum/dst:$scalar[$link], {$scalar|vary($scalar)}))py"},
    {"fold_bins/interleaved_sum", "add the value to one of several partial sums", R"py(
        wp.atomic_add(@partials/partial_sums:$scalar[$i % {2|#tap}], $scalar))py"},
    {"column_sum/reduce_columns", "add the value to its column's sum", R"py(
        wp.atomic_add(@col_sum/column_totals:$scalar[$j], $scalar))py"},
    {"raise_flags/mark_status", "record the outcome in a shared bit mask", R"py(
        wp.atomic_add(@total/accum:$scalar[0], $scalar)
        if test($scalar):
            wp.atomic_or(@status/seen_bits:flags[0], {1 << $kind|$flags|2~8}))py"},
    {"sum_vectors/accumulate_vector", "add the vector to a global sum", R"py(
        wp.atomic_add(@total/vector_sum/net:$vector[0], {$vector|$vector * $weight|vary($vector)}))py"},
    {"scatter_vectors/scatter_to_nodes", "scatter the vector to a node", R"py(
        {wp.atomic_add|wp.atomic_add|wp.atomic_sub}(@accum/node_sum/scattered:$vector[$node], $vector {|* $weight})
        ? wp.atomic_add(@count[$node], 1))py"},
    {"bounding_box/compute_bounds", "grow a bounding box", R"py(
        wp.atomic_min(@lower/bounds_min/aabb_min:$vector[0], $vector)
        wp.atomic_max(@upper/bounds_max/aabb_max:$vector[0], $vector))py"},
    {"max_norm/largest_magnitude", "track the largest magnitude", R"py(
        wp.atomic_max(@max_norm/peak:scalar[0], {wp.length|wp.length_sq}($vector)))py"},
    {"scatter_pair/equal_and_opposite", "apply equal and opposite contributions", R"py(
        wp.atomic_add(@accum/node_total:$vector[$edge[0]], $vector)
        wp.atomic_sub(@accum[$edge[1]], $vector))py"},
    {"sum_matrices/assemble", "add the matrix to its group's total", R"py(
        wp.atomic_add(@assembled/matrix_sum:$matrix[{0|$group}], $matrix {|* $weight}))py"},
    {"count_total/sum_counts", "add the integer to a global total", R"py(
        {wp.atomic_add|wp.atomic_add|wp.atomic_max}(@total/counter/tally:$integer[{0|$group}], $integer))py"},
    {"count_keys/bucket_counts", "count the integer in its bucket", R"py(
        wp.atomic_add(@buckets/bucket_count:count[$integer % #bin], 1))py"},
};
// clang-format on

}  // namespace kgen::gen
