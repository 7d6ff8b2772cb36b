#include "judge/sandbox/warm_up.h"

#include <fmt/core.h>

#include <string_view>

namespace kgen::eval {
namespace {

// Each body has `a` and `b` of its kernel's type, which {T} names.
constexpr std::string_view kFrame = R"(@wp.kernel
def warm_up(x: wp.array[{T}], y: wp.array2d[{T}], z: wp.array3d[{T}], w: wp.array4d[{T}], f: float, v: wp.vec3):
    {indices} = wp.tid()
    a = x[i]
    b = y[i, i]
{body}
    if f > 0.0 and not x.shape[0] == y.shape[1]:
        a = b
    x[i] = a
    y[i, i] = b
)";

constexpr std::string_view kMoreAxes = "    z[i, i, i] = w[i, i, i, i]\n    w[i, i, i, i] = z[i, i, i]\n";

constexpr std::string_view kSums = R"(    a = -a + b - a
    wp.atomic_add(x, i, a)
    wp.atomic_add(y, i, i, a)
    wp.atomic_sub(x, i, a)
)";

constexpr std::string_view kNumbers =
    R"(    a = wp.clamp(a * b / a, wp.min(a, b), wp.max(a, b)) + wp.abs(a) * wp.sign(b) % a
    a = a + {T}(float(a)) + {T}(int(a)) + {T}(f) + {T}(i)
    for n in range(i):
        for m in range(n, i):
            for k in range(m, n, i):
                a = a + b
)";

constexpr std::string_view kIntegers = R"(    a = (a // b & a | b) ^ (a << b) ^ (~a >> b)
    wp.atomic_min(x, i, a)
    wp.atomic_max(x, i, a)
    if not a:
        b = a
)";

constexpr std::string_view kReals =
    R"(    a = wp.sqrt(a) + wp.exp(a) + wp.log(a) + wp.pow(a, b) + wp.sin(a) + wp.cos(a) + wp.tanh(a) + wp.atan2(a, b)
    a = wp.floor(a) + wp.ceil(a) + wp.round(a) + wp.acos(a) + wp.lerp(a, b, a) + wp.smoothstep(a, b, a)
    if wp.isnan(a) or wp.isfinite(a):
        b = a
)";

constexpr std::string_view kVectors = R"(    s = wp.dot(a, b) + wp.length(a) + wp.length_sq(b) + a[i]
    a = s * wp.normalize(a) * s / s + wp.cw_mul(a, b) + wp.min(a, b) + wp.max(a, b) + {T}(s) + {T}()
    a[i] = s
)";

constexpr std::string_view kIn3d =
    "    a = wp.cross(a, {T}(s, s, s)) + wp.abs(a) + wp.cw_div(a, b) + wp.lerp(a, b, s)\n";

constexpr std::string_view kMatrices = R"(    a = f * wp.transpose(a) * b * f + wp.inverse(a) + {T}(f) + {T}()
    a = a * (a[i, i] + wp.determinant(a) + wp.trace(a) + (a * a[i])[0])
)";

constexpr std::string_view kMatrix3d =
    R"(    a = wp.outer(v, v) + wp.skew(v) + wp.diag(v) + wp.identity(n=3, dtype=float)
    b = wp.mat33(f, f, f, f, f, f, f, f, f)
)";

constexpr std::string_view kRotations =
    R"(    a = wp.normalize(a * wp.quat_inverse(b) * f + wp.quat(f, f, f, a[i]) + wp.quat(v, f)) + wp.quat_identity()
    b = wp.quat_from_axis_angle(wp.quat_rotate(a, wp.quat_rotate_inv(b, wp.quat_to_matrix(a) * v)), wp.dot(a, b))
)";

constexpr std::string_view kTransforms =
    R"(    p = wp.transform_point(a, wp.transform_vector(b, wp.transform_get_translation(a)))
    a = wp.transform_multiply(wp.transform_inverse(a) * b, wp.transform(p, wp.transform_get_rotation(b)))
    b = wp.transform_identity()
)";

constexpr std::string_view kTwists =
    R"(    a = wp.spatial_cross(a, wp.spatial_vector(wp.spatial_top(a), wp.spatial_bottom(b))) * f * a[i] * wp.dot(a, b)
)";

constexpr std::string_view kQueries = R"(    hit = wp.mesh_query_ray(a, v, v, f)
    near = wp.mesh_query_point(a, v, f)
    if hit.result and near.result:
        near = wp.mesh_query_point_no_sign(a, wp.mesh_eval_position(a, hit.face, hit.u, near.v), f)
)";

constexpr std::string_view kRandom = R"(    state = wp.rand_init(i, i)
    a = a + wp.uint32(wp.randf(state) + wp.randn(state)) * wp.uint32(wp.randi(state, i, i)) ^ (a >> b) & (a << b)
)";

std::string kernel_on(std::string_view type, std::initializer_list<std::string_view> parts,
                      std::string_view indices = "i") {
  std::string body;
  for (const std::string_view part : parts) body += fmt::format(fmt::runtime(part), fmt::arg("T", type));
  return fmt::format(kFrame, fmt::arg("T", type), fmt::arg("indices", indices), fmt::arg("body", body));
}

}  // namespace

const std::vector<std::string>& warm_up_kernels() {
  static const std::vector<std::string> kKernels = {
      kernel_on("float", {kSums, kNumbers}),
      kernel_on("int", {kSums, kNumbers, kIntegers, kMoreAxes}, "i, j"),
      kernel_on("wp.vec3", {kSums, kVectors, kIn3d, kMoreAxes}, "i, j, l"),
      kernel_on("float", {kReals, kMoreAxes}, "i, j, l, o"),
      kernel_on("bool", {kMoreAxes}),
      kernel_on("wp.quat", {kRotations}),
      kernel_on("wp.transform", {kTransforms}),
      kernel_on("wp.mat33", {kSums, kMatrices, kMatrix3d}),
      kernel_on("wp.spatial_vector", {kSums, kTwists}),
      kernel_on("wp.float64", {kSums, kNumbers, kReals}),
      kernel_on("wp.float16", {"    a = wp.float16(float(a * b + a - b))\n"}),
      kernel_on("wp.vec2", {kSums, kVectors, "    a = wp.vec2(f, f)\n"}),
      kernel_on("wp.vec4", {kSums, kVectors, "    a = wp.vec4(f, f, f, f)\n"}),
      kernel_on("wp.vec3d", {kSums, kVectors, kIn3d}),
      kernel_on("wp.vec3i", {"    a = wp.vec3i(a[i], i, i) + b\n"}),
      kernel_on("wp.vec2i", {"    a = wp.vec2i(a[i], i) + b\n"}),
      kernel_on("wp.uint32", {kRandom}),
      kernel_on("wp.uint64", {kQueries}),
  };
  return kKernels;
}

}  // namespace kgen::eval
