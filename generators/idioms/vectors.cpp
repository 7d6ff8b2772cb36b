// Vector geometry, for every width unless a constructor or a cross product fixes it.
#include "generators/idioms/catalog.h"

namespace kgen::gen {

// clang-format off
const IdiomList kVectorIdioms = {
    {"combine_vectors/vector_ops/mix_vectors", "", R"py(
        r/w/combined:$vector = tree($vector {|, $vector2}))py"},
    {"vec_axpy/add_scaled/offset_by", "add a scaled vector", R"py(
        r/moved:$vector = {$vector + $vector2 * $gain|$vector - $scalar * $vector2|wp.add($vector, $vector2 * $gain)})py"},
    {"magnitude/vector_length/norm", "take the vector's length", R"py(
        mag/norm/l:scalar = wp.length($vector) {|* $gain|* $scalar})py"},
    {"dot/alignment/project_length", "take a dot product", R"py(
        d/proj/s:scalar = wp.dot($vector, {$vector2|$direction|$normal}))py"},
    {"distance_between/separation", "measure the distance between two vectors", R"py(
        dist/d:distance = wp.length({$vector - $vector2|$vector - $vector2|wp.sub($vector, $vector2)}))py"},
    {"normalize_vectors/unit_vectors/to_direction", "normalize the vector", R"py(
        n/unit:direction = wp.normalize($vector))py"},
    {"safe_normalize/unit_or_zero", "normalize the vector unless it is too short", R"py(
        l/norm = wp.length($vector)
        if l > {EPS|?}:
            n/unit:direction = $vector / l
        else:
            n = wp.vec({|0.0}))py"},
    {"clamp_length/limit_magnitude/clamp_norm", "limit the vector's magnitude", R"py(
        r/limited:$vector = $vector
        mag/l = wp.length(r)
        if mag > $limit:
            r *= $limit / mag)py"},
    {"reflect/mirror", "reflect about the normal", R"py(
        r/reflected:$vector = $vector - 2.0 * wp.dot($vector, $normal) * $normal)py"},
    {"tangential/project_onto_plane/reject", "remove the normal component", R"py(
        vn/along = wp.dot($vector, $normal)
        t/tangent:$vector = $vector - {$normal * vn|vn * $normal})py"},
    {"project/project_onto", "project one vector onto another", R"py(
        s/coeff = wp.dot($vector, $vector2) / (wp.length_sq($vector2) + {EPS|0.1})
        proj/p:$vector = $vector2 * s)py"},
    {"face_forward/flip_toward", "flip the vector to face along the normal", R"py(
        r/facing:$vector = $vector
        if wp.dot(r, $normal) < 0.0:
            r = -r)py"},
    {"angle_between/vector_angle", "measure the angle between two vectors", R"py(
        c/cos_theta = wp.dot(wp.normalize($vector), {$direction|wp.normalize($vector2)})
        theta/angle:angle = {wp.acos|wp.acos|wp.asin}(wp.clamp(c, -1.0, 1.0)))py"},
    {"cosine_similarity/similarity", "compute the cosine similarity", R"py(
        sim/cos_sim:scalar = wp.dot($vector, $vector2) / (wp.length($vector) * wp.length($vector2) + EPS))py"},
    {"scale_components/anisotropic_scale", "scale each component separately", R"py(
        r/scaled:$vector = {wp.cw_mul|wp.cw_mul|wp.cw_div}($vector, $half_size))py"},
    {"lerp_vectors/blend_vectors", "interpolate between two vectors", R"py(
        r/blended:$vector = {wp.lerp($vector, $vector2, $fraction)|$vector * (1.0 - $fraction) + $vector2 * $fraction})py"},
    {"componentwise_limit/envelope", "take the componentwise bound of two vectors", R"py(
        r/bound:$vector = {wp.min|wp.max}($vector, $vector2))py"},
    {"scale_by/weight_vector", "scale a vector by the value", R"py(
        r/weighted:$vector = {$vector * $scalar|$scalar * $vector|$vector * vary($scalar)})py"},
    {"cross_product/perpendicular", "take a cross product", R"py(
        c/perp:vector = wp.cross($vector, $vector2) {|* $gain})py"},
    {"triple_product/signed_volume", "compute a scalar triple product", R"py(
        vol/triple:scalar = wp.dot($vector, wp.cross($vector2, $vector3)) {|/ 6.0})py"},
    {"rodrigues/rotate_about_axis", "rotate about an axis", R"py(
        c/cos_a = wp.cos($angle)
        s/sin_a = wp.sin($angle)
        r/rotated:$vector = $vector * c + wp.cross($axis, $vector) * s + $axis * wp.dot($axis, $vector) * (1.0 - c))py"},
    {"pack_vec3/make_vector/assemble_vec3", "assemble a vector from scalars", R"py(
        v/packed:vector = wp.vec3($scalar, {$scalar2|vary($scalar)}, {$scalar3|0.0|vary($scalar2)}))py"},
    {"swizzle/swap_axes/y_up_to_z_up", "swap two axes", R"py(
        r/swapped:$vector = wp.vec3($vector[0], {-|}$vector[2], $vector[1]))py"},
    {"flatten/drop_height/horizontal_part", "drop the vertical component", R"py(
        r/flat:$vector = wp.vec3($vector[0], {0.0, $vector[2]|$vector[1], 0.0}))py"},
    {"spherical/from_angles", "build a direction from two angles", R"py(
        s/sin_t = wp.sin($angle)
        d/heading:direction = wp.vec3(s * wp.cos($angle2), s * wp.sin($angle2), wp.cos($angle)))py"},
    {"heading/azimuth/polar_angle", "measure the heading", R"py(
        yaw/heading:angle = wp.atan2($vector[1], $vector[0]))py"},
    {"rotate_2d/rotate_plane", "rotate in the plane", R"py(
        c/cos_a = wp.cos($angle)
        s/sin_a = wp.sin($angle)
        r/rotated:$vector = wp.vec2(c * $vector[0] - s * $vector[1], s * $vector[0] + c * $vector[1]))py"},
    {"complex_mul/multiply_complex", "multiply as complex numbers", R"py(
        re/real = $vector[0] * $vector2[0] - $vector[1] * $vector2[1]
        im/imag = $vector[0] * $vector2[1] + $vector[1] * $vector2[0]
        z/prod:vector = wp.vec2(re, im))py"},
    {"polar/from_polar", "convert from polar coordinates", R"py(
        p/xy:vector = wp.vec2(wp.cos($angle), wp.sin($angle)) * $scalar)py"},
    {"perp/turn_left", "turn the vector by a right angle", R"py(
        r/perp:$vector = wp.vec2(-$vector[1], $vector[0]) {|* $gain})py"},
    {"pack_vec4/make_vec4", "assemble a vector from scalars", R"py(
        v/packed:vector = wp.vec4($scalar, $scalar2, vary($scalar), {1.0|vary($scalar2)}))py"},
    {"homogenize/perspective_divide", "divide by the last component", R"py(
        w/denom = wp.abs($vector[3]) + 0.25~0.9
        r/projected:$vector = wp.vec4($vector[0] / w, $vector[1] / w, $vector[2] / w, 1.0))py"},
    {"gather_vectors/gather_relative", "subtract a gathered vector", R"py(
        r/relative:$vector = $vector - &vector2[$node])py"},
    {"jitter_vector/random_offset", "add a random offset", R"py(
        state/rng = wp.rand_init($seed, $i)
        r/jittered:$vector = $vector + {wp.sample_unit_sphere(state)|wp.vec3(wp.randf(state), wp.randf(state), wp.randf(state))} * $amplitude)py"},
    {"scale_vector_static/unit_convert", "scale by a constant factor", R"py(
        r/scaled:$vector = $vector * wp.static({1.0 / $POSITIVE|0.5 * $GAIN|1.0 - $RATE}))py"},
    {"unpack_components/to_flat", "write the components to a flat array", R"py(
        for c/k in range(DIM):
            @flat/components/packed:scalar[$i * DIM + c] = $vector[c])py"},
};
// clang-format on

}  // namespace kgen::gen
