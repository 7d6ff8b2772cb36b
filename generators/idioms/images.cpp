// Shading, tone and color.
#include "generators/idioms/catalog.h"

namespace kgen::gen {

// clang-format off
const IdiomList kImageIdioms = {
    {"grayscale/luminance/to_gray", "convert to luminance", R"py(
        lum/gray:intensity = {0.299 * $color[0] + 0.587 * $color[1] + 0.114 * $color[2]|wp.dot($color, wp.vec3(0.2126, 0.7152, 0.0722))})py"},
    {"gamma_correct/apply_gamma", "apply gamma correction", R"py(
        corrected/encoded:intensity = wp.pow($intensity, {1.0 / $exponent|$exponent|wp.static(1.0 / $EXPONENT)}))py"},
    {"tonemap/reinhard", "apply tone mapping", R"py(
        x/exposed = $intensity * $gain
        mapped/ldr:intensity = {x / (1.0 + x)|1.0 - wp.exp(-x)})py"},
    {"contrast/adjust_contrast", "adjust the contrast", R"py(
        adjusted/stretched:intensity = wp.clamp(($scalar - 0.5) * $gain + 0.5, 0.0, 1.0))py"},
    {"srgb/linear_to_srgb", "apply a transfer curve with a linear toe", R"py(
        if $intensity <= 0.2~0.4:
            encoded/v:intensity = $intensity * 1.5
        else:
            encoded = 1.055 * wp.pow($intensity, 1.0 / 2.4) - 0.055)py"},
    {"overlay/blend_mode", "blend two layers in overlay mode", R"py(
        if $intensity < 0.5:
            blended/mixed:intensity = 2.0 * $intensity * $intensity2
        else:
            blended = 1.0 - 2.0 * (1.0 - $intensity) * (1.0 - $intensity2))py"},
    {"composite/alpha_blend", "composite over the background", R"py(
        rgb/blended:color = $color * $opacity + {$tint|$color2} * (1.0 - $opacity))py"},
    {"vignette/darken_edges", "darken toward the edges", R"py(
        u/nx = float($i) / float(#i) - 0.5
        v/ny = float($j) / float(#j) - 0.5
        shaded/dimmed:intensity = $intensity * (1.0 - $rate * (u * u + v * v)))py"},
    {"lambert/shade/diffuse_light", "shade with a directional light", R"py(
        diffuse/n_dot_l = wp.max(wp.dot($normal, $light), 0.0)
        lit/shaded:color = $color * {diffuse|(0.1~0.3 + diffuse)})py"},
    {"fog/apply_fog", "blend in fog by depth", R"py(
        t/visibility = wp.exp(-$depth * $rate)
        fogged/rgb:color = wp.lerp($tint, $color, t))py"},
    {"saturation/adjust_saturation", "adjust the saturation", R"py(
        gray/avg = ($color[0] + $color[1] + $color[2]) / 3.0
        rgb/vivid:color = wp.vec3(gray) + ($color - wp.vec3(gray)) * $gain)py"},
    {"colormap/heatmap", "map the value to a color", R"py(
        if $intensity < 0.3~0.4:
            rgb/c:color = wp.vec3(0.0, $intensity * 2.5, 1.0)
        elif $intensity < 0.6~0.75:
            rgb = wp.vec3($intensity, 1.0, 1.0 - $intensity)
        else:
            rgb = wp.vec3(1.0, 1.0 - $intensity, 0.0))py"},
    {"tint_image/colorize", "tint the value", R"py(
        rgb/tinted:color = $tint * $intensity {|+ $color * $fraction})py"},
    {"to_uint8/encode_pixels", "encode the value as a byte", R"py(
        level/byte:byte = wp.uint8({$intensity|wp.clamp($scalar, 0.0, 1.0)} * 255.0))py"},
    {"from_uint8/decode_pixels", "decode a byte", R"py(
        v/value:intensity = float($byte) / 255.0)py"},
    {"decode_depth/depth_to_meters", "convert the raw depth to meters", R"py(
        z/meters:depth = float($reading) * 0.001)py"},
    {"unproject/depth_to_points", "unproject the pixel", R"py(
        x/px = (float($i) - 0.5 * float(#i)) * $depth / $support
        y/py = (float($j) - 0.5 * float(#j)) * $depth / $support
        p/point:position = wp.vec3(x, y, $depth))py"},
    {"camera_rays/ray_directions", "build the camera ray", R"py(
        u/sx = 2.0 * (float($i) + 0.5) / float(#i) - 1.0
        v/sy = 2.0 * (float($j) + 0.5) / float(#j) - 1.0
        s/half_fov = wp.tan($fraction)
        rd/ray_dir:direction = wp.normalize(wp.vec3(u * s, v * s, -1.0)))py"},
    {"checker/checkerboard", "darken alternate tiles", R"py(
        tile/parity = ($i // {2|$period} + $j) % 2
        shaded/value:intensity = $intensity * (1.0 - $fraction * float(tile)))py"},
    {"dither/film_grain", "add film grain", R"py(
        state/rng = wp.rand_init($seed, $i * #j + $j)
        grainy/noisy:intensity = wp.clamp($intensity + (wp.randf(state) - 0.5) * $rate, 0.0, 1.0))py"},
    {"mandelbrot/escape_time", "count the iterations until escape", R"py(
        zr/x = $scalar * 0.5
        zi/y = $scalar2 * 0.5
        n/iters:count = int(0)
        while n < 3 and zr * zr + zi * zi < 1.0:
            tmp/xt = zr * zr - zi * zi + $bias
            zi = 2.0 * zr * zi + $bias2
            zr = tmp
            n += 1)py"},
    {"accumulate_frames/running_average", "fold the sample into a running average", R"py(
        avg/accum:$scalar = $scalar + ($scalar2 - $scalar) / float($frame + 1))py"},
};
// clang-format on

}  // namespace kgen::gen
