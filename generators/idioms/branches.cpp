// Conditionals that suit every domain.
#include "generators/idioms/catalog.h"

namespace kgen::gen {

// clang-format off
const IdiomList kBranchIdioms = {
    {"select/branch/piecewise", "choose between two expressions", R"py(
        if test($scalar):
            y/r/picked:$scalar = vary($scalar)
        else:
            y = {vary($scalar)|vary($scalar2)|$scalar2|$bias|-$scalar})py"},
    {"switch_on/choose/conditional_map", "switch between two formulas", R"py(
        if test($scalar2):
            y/res/chosen:$scalar = vary($scalar)
        else:
            y = {vary($scalar)|tree($scalar, $scalar2)|$scalar})py"},
    {"adjust/correct/conditional_update", "adjust the value if needed", R"py(
        y/adjusted:$scalar = $scalar
        if test({$scalar|$scalar2}):
            y = vary(y))py"},
    {"select_values/masked_select/choose_value", "select one of two values", R"py(
        y/selected:$scalar = wp.where(test($scalar), {$scalar|vary($scalar)}, {$scalar2|$bias|0.0}))py"},
    {"pick/either/choose_value", "select one of two values", R"py(
        y/picked:$scalar = $scalar * $gain if test($scalar) else {$scalar2|$scalar|$scalar + $bias})py"},
    {"nested_select/two_level_branch/decide", "branch on two conditions", R"py(
        if test($scalar):
            if test($scalar2):
                y/r:$scalar = vary($scalar)
            else:
                y = {vary($scalar2)|$scalar + $scalar2}
        else:
            y = {vary($scalar)|$scalar|$scalar2 * $gain})py"},
    {"safe_divide/guarded_ratio", "divide where the denominator is not too small", R"py(
        ratio/q:$scalar = {0.0|$scalar}
        if wp.abs($scalar2) > 0.2~0.6:
            ratio = $scalar / $scalar2)py"},
    {"order_pair/sort_pair/min_max", "order two values", R"py(
        if $scalar {<|<=} $scalar2:
            lo/small = $scalar
            hi/large = $scalar2
        else:
            lo = $scalar2
            hi = $scalar
        y/spread:$scalar = {hi - $gain * lo|lo + $fraction * (hi - lo)|tree(hi, lo)})py"},
    {"optional_gather/gather_if_mapped", "add a gathered value where an index is present", R"py(
        y/total:$scalar = $scalar
        if $link >= 0:
            y += {|$gain *} &scalar2[$link])py"},
    {"static_option/configurable_map", "apply an optional correction", R"py(
        y/r:$scalar = $scalar
        if wp.static($OPTION):
            y = vary(y))py"},
    {"select_vector/branch_vector", "choose between two vectors", R"py(
        if test({$vector|$scalar}):
            r/chosen:$vector = vary($vector)
        else:
            r = {vary($vector)|$vector2|-$vector|$vector})py"},
    {"adjust_vector/correct_vector", "adjust the vector if needed", R"py(
        r/adjusted:$vector = $vector
        if test({$vector|$scalar}):
            r = vary(r))py"},
    {"select_matrix/branch_matrix", "choose between two matrices", R"py(
        if test({$matrix|$scalar}):
            M/chosen:$matrix = vary($matrix)
        else:
            M = {wp.transpose($matrix)|$matrix|$matrix2})py"},
    {"piecewise/three_way/banded_map", "evaluate a piecewise function", R"py(
        if $scalar < ?:
            y/r:$scalar = {vary($scalar)|$bias}
        elif $scalar < ?:
            y = vary($scalar)
        else:
            y = {vary($scalar)|$scalar|$scalar2})py"},
    {"cascade/prioritize/first_match", "apply the first rule that matches", R"py(
        if test($scalar):
            y/r/res:$scalar = vary($scalar)
        elif test($scalar2):
            y = {vary($scalar2)|tree($scalar, $scalar2)}
        else:
            y = {$scalar|0.0|$scalar + $scalar2|vary($scalar)})py"},
    {"four_way/tiered_map/regimes", "evaluate a function with four regimes", R"py(
        if $scalar > ?:
            y/r:$scalar = vary($scalar)
        elif test($scalar2):
            y = vary($scalar2)
        elif $scalar > ?:
            y = {tree($scalar, $scalar2)|$scalar * $scalar2}
        else:
            y = {$bias|-$scalar|vary($scalar)})py"},
    {"dispatch/apply_mode/switch_kind", "apply the operation that the type selects", R"py(
        if $kind == 0:
            y/res:$scalar = {$scalar + $scalar2|vary($scalar)}
        elif $kind == 1:
            y = {$scalar * $scalar2|tree($scalar, $scalar2)}
        else:
            y = {$scalar - $scalar2|vary($scalar2)})py"},
    {"deadband/dead_zone", "apply a dead band", R"py(
        if $scalar > $rate:
            y/excess:$scalar = {$scalar - $rate|$gain * ($scalar - $rate)}
        elif $scalar < -$rate:
            y = {$scalar + $rate|$gain * ($scalar + $rate)}
        else:
            y = 0.0)py"},
    {"adjust_ends/limit_range", "treat high and low values specially", R"py(
        y/limited:$scalar = $scalar
        if y > ?:
            y = {vary(y)|$limit}
        elif y < ?:
            y = {vary(y)|-y})py"},
    {"classify/bucketize/assign_level", "classify the value", R"py(
        if $scalar < ?:
            level/band:label = 0
        elif $scalar < ? {|and test($scalar2)}:
            level = 1
        else:
            level = 2)py"},
    {"dispatch_vector/vector_mode", "transform the vector according to a type", R"py(
        if $kind == 0:
            r/res:$vector = {$vector|vary($vector)}
        elif {$kind == 1|test($vector)}:
            r = vary($vector)
        else:
            r = {vary($vector)|$vector2|-$vector})py"},
    {"store_if/masked_write/filter_values", "keep a result only where a condition holds", R"py(
        if test($scalar):
            @filtered/kept/selected:$scalar[$here] = {$scalar|vary($scalar)})py"},
    {"split/partition/route", "route the value to one of two arrays", R"py(
        if test($scalar):
            @accepted/passed/primary:$scalar[$here] = $scalar
        else:
            @rejected/others/secondary:$scalar[$here] = {$scalar|vary($scalar)})py"},
    {"store_vector_if/masked_copy", "store one of two vectors", R"py(
        if test({$vector|$scalar}):
            @kept/selected/filtered:$vector[$here] = $vector
        else:
            @kept[$here] = {$vector * $fraction|-$vector|$vector2})py"},
};
// clang-format on

}  // namespace kgen::gen
