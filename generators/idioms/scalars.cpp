// Elementwise arithmetic and math, which suit every domain.
#include "generators/idioms/catalog.h"

namespace kgen::gen {

// clang-format off
const IdiomList kScalarIdioms = {
    {"combine/evaluate/map_values/elementwise", "", R"py(
        t/tmp/term/y:$scalar = tree($scalar))py"},
    {"combine_terms/fused_op/mix_inputs", "", R"py(
        s/combined/mixed/r:$scalar = tree($scalar, $scalar2))py"},
    {"eval_expression/fused_update/compute_terms", "", R"py(
        u/lhs/first = tree($scalar)
        v/rhs/second = tree($scalar2)
        z/combined/r:$scalar = {u + v|u * v|u - v|tree(u, v)})py"},
    {"nonlinear_map/apply_function/transform_values", "", R"py(
        y/mapped/f:$scalar = curve($scalar))py"},
    {"eval_function/response/compute_response", "", R"py(
        z/response/g:$scalar = curve($scalar, $scalar2))py"},
    {"axpy/scale_add/linear_combination", "form a linear combination", R"py(
        y/combo:$scalar = $gain * $scalar {+|-} {$gain2 *|} $scalar2)py"},
    {"rescale/affine/scale_shift", "apply a scale and an offset", R"py(
        scaled/y:$scalar = {$scalar * $gain + $bias|($scalar + $bias) * $gain|($scalar - $bias) / $positive})py"},
    {"blend/interpolate/mix", "blend two values", R"py(
        blended/mixed:$scalar = {wp.lerp($scalar, $scalar2, $fraction)|(1.0 - $fraction) * $scalar + $fraction * $scalar2|$scalar + $fraction * ($scalar2 - $scalar)})py"},
    {"clamp_values/clip/saturate", "clamp to a range", R"py(
        clamped/clipped:$scalar = {wp.clamp($scalar, ?, ?)|wp.min(wp.max($scalar, ?), ?)|wp.clamp($scalar, -$limit, $limit)})py"},
    {"polynomial/horner/eval_poly", "evaluate a polynomial", R"py(
        p/poly:$scalar = ({$gain|($gain * $scalar + $bias3)} * $scalar + $bias) * $scalar + $bias2)py"},
    {"rational/soft_ratio/squash", "evaluate a rational function", R"py(
        denom/d = {1.0|$positive} + $scalar * $scalar
        ratio/r:$scalar = {$scalar|$scalar2|$gain * $scalar} / denom)py"},
    {"squared_error/residual_sq/sq_diff", "take the squared difference", R"py(
        diff/d/delta = $scalar - $scalar2
        err/sq:loss = {|0.5 *|$weight *} diff * diff)py"},
    {"hypot/magnitude/combined_norm", "combine two components into a magnitude", R"py(
        mag/r:$scalar = wp.sqrt($scalar * $scalar + $scalar2 * $scalar2 {|+ EPS}))py"},
    {"gaussian/bell_curve/rbf", "evaluate a Gaussian", R"py(
        d/z/u = ($scalar - {$bias|$scalar2}) / $sigma
        w/g/bell:weight = wp.exp(-0.5 * d * d))py"},
    {"decay/attenuate/exp_decay", "apply exponential decay", R"py(
        decayed/attenuated:$scalar = $scalar * wp.exp(-$rate * {$dt|$time|$distance}))py"},
    {"soft_clip/soft_limit/compress", "limit the value smoothly", R"py(
        limited/soft:$scalar = $limit * wp.tanh($scalar / $limit))py"},
    {"signed_log/symlog/log_compress", "compress the range logarithmically", R"py(
        compressed/y:$scalar = wp.sign($scalar) * wp.log(1.0 + wp.abs($scalar) {|* $gain}))py"},
    {"shrink/soft_threshold", "shrink the value toward zero", R"py(
        shrunk/y:$scalar = wp.sign($scalar) * wp.max(wp.abs($scalar) - {$rate|0.1~0.5}, 0.0))py"},
    {"modulate/ripple/add_wave", "add a sinusoidal ripple", R"py(
        phase/arg = $frequency * {$scalar2|$time + $scalar2} {|+ $bias}
        y/rippled:$scalar = $scalar + $amplitude * {wp.sin|wp.cos}(phase))py"},
    {"smooth_ramp/ease/smooth_fade", "fade the value in along a smooth ramp", R"py(
        t/s = wp.clamp(($scalar2 - $bias) / $positive, 0.0, 1.0)
        faded/eased:$scalar = t * t * (3.0 - 2.0 * t) * $scalar)py"},
    {"gather/lookup/gather_values", "gather a value through an index array", R"py(
        gathered/picked:$scalar = $scalar {+|*|-} &scalar2[$node])py"},
    {"scale_by_group/group_scale", "scale by a factor looked up per group", R"py(
        scaled/weighted:$scalar = $scalar * &weight[{$group|$material}])py"},
    {"scale_by_constant/normalize_range", "scale by a constant factor", R"py(
        scaled/y:$scalar = $scalar * wp.static({1.0 / $POSITIVE|2.0 * $GAIN|$GAIN * $GAIN|1.0 - $DECAY|$GAIN / $POSITIVE}))py"},
    {"add_noise/jitter/perturb", "add random noise", R"py(
        state/rng = wp.rand_init($seed, $i)
        noisy/jittered:$scalar = $scalar + $amplitude * {wp.randn(state)|(wp.randf(state) - 0.5)|wp.randf(state, -1.0, 1.0)})py"},
    {"position_ramp/add_ramp", "add a term that grows with the index", R"py(
        t/u = float($i) / float(#i {|- 1})
        ramped/y:$scalar = $scalar + t * {$gain|$scalar2})py"},
    {"periodic_scale/cyclic_weight", "apply a factor that repeats periodically", R"py(
        slot/lane/phase = $i % {$period|2|3}
        y/scaled:$scalar = $scalar * &coefficient[slot])py"},
    {"block_offset/broadcast_add", "add a value shared by a block of elements", R"py(
        block/chunk = $i // {2|$period}
        y/shifted:$scalar = $scalar + &intercept[block])py"},
    {"widen_scale/weigh_by_count", "weight the value by a count", R"py(
        y/weighted:$scalar = {$scalar / float($count + 1)|$scalar * wp.sqrt(float($count))})py"},
    {"snap/round_to_step/discretize", "snap the value to a grid", R"py(
        snapped/rounded:$scalar = {wp.floor|wp.round|wp.ceil}($scalar * {3.0|5.0|2.5}) * {0.2~0.4|$quantum})py"},
    {"pack_half/to_half/store_fp16", "store the result in half precision", R"py(
        @half_out/out_fp16/packed:half[$here] = wp.float16($scalar * {0.1|0.3|0.7|0.9}))py"},
};
// clang-format on

}  // namespace kgen::gen
