// Every builtin that has a recipe, on every overload that the table of builtins allows among some common types.

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "extractor/mlir/builtins/library.h"
#include "language/builtin_table.h"
#include "tests/mlir/agreement.h"

namespace kgen {
namespace {

std::vector<Type> types_made_of(Scalar scalar) {
  if (scalar != Scalar::Float32) return {scalar, Type::vector(3, scalar)};
  return {scalar,
          Type::vector(3, scalar),
          Type::vector(6, scalar),
          Type::quaternion(scalar),
          Type::transform(scalar),
          Type::matrix(2, 2, scalar),
          Type::matrix(3, 3, scalar),
          Type::matrix(4, 4, scalar)};
}

struct Use {
  std::vector<Type> arguments;
  Type result;
};

void find_uses(std::string_view name, const std::vector<Type>& pool, std::vector<Type>& arguments,
               std::vector<Use>& uses) {
  const auto result = arguments.empty() ? std::nullopt : builtin_result(name, arguments);
  if (result && result->is_numeric()) uses.push_back({arguments, *result});
  if (arguments.size() == 3) return;
  for (const Type& type : pool) {
    arguments.push_back(type);
    find_uses(name, pool, arguments, uses);
    arguments.pop_back();
  }
}

// One kernel for all the uses. It also copies a float, so that a constant result does not get it rejected.
std::string kernel_for(std::string_view name, const std::vector<Use>& uses) {
  std::string parameters = "copy: wp.array2d[float]";
  std::string body = "    i = wp.tid()\n    copy[i, 0] = copy[i, 1]\n";
  for (std::size_t use = 0; use < uses.size(); ++use) {
    std::string arguments;
    for (std::size_t at = 0; at < uses[use].arguments.size(); ++at) {
      parameters += fmt::format(", in{}_{}: wp.array[{}]", use, at, python_name(uses[use].arguments[at]));
      arguments += fmt::format("{}in{}_{}[i]", at == 0 ? "" : ", ", use, at);
    }
    parameters += fmt::format(", out{}: wp.array[{}]", use, python_name(uses[use].result));
    body += fmt::format("    out{}[i] = wp.{}({})\n", use, name, arguments);
  }
  return fmt::format("@wp.kernel\ndef probe({}):\n{}", parameters, body);
}

void expect_builtins_agree(std::initializer_list<Scalar> scalars, int at_least) {
  int tried = 0;
  for (const BuiltinRow& row : builtin_rows()) {
    const mlir::Recipe* recipe = mlir::find_recipe(row.name);
    if (recipe == nullptr || recipe->first_updated == 0) continue;
    std::vector<Use> uses;
    std::vector<Type> arguments;
    for (const Scalar scalar : scalars) find_uses(row.name, types_made_of(scalar), arguments, uses);
    if (uses.empty()) continue;
    const bool is_shift = row.name.ends_with("shift");
    const Interval safe = row.facts.safe_range;
    const Interval inputs{std::max(safe.low, is_shift ? 0.0 : -2.0), std::min(safe.high, 2.0)};
    EXPECT_TRUE(mlir_agrees_with_warp(kernel_for(row.name, uses), inputs)) << row.name;
    ++tried;
  }
  EXPECT_GE(tried, at_least);
}

TEST(Builtins, AgreeOnFloats) { expect_builtins_agree({Scalar::Float32, Scalar::Float64}, 80); }

TEST(Builtins, AgreeOnIntegers) {
  expect_builtins_agree({Scalar::Int8, Scalar::UInt16, Scalar::Int32, Scalar::Int64}, 30);
}

TEST(Builtins, AgreeOnHalves) {
  EXPECT_TRUE(mlir_agrees_with_warp(R"(@wp.kernel
def halves(x: wp.array[wp.float16], k: wp.float16, out: wp.array2d[wp.float16], total: wp.array[wp.float16]):
    i = wp.tid()
    a = x[i]
    out[i, 0] = a * k + wp.float16(0.1)
    out[i, 1] = wp.sin(a) + wp.exp(a) / wp.sqrt(k)
    out[i, 2] = wp.clamp(a, wp.float16(0.75), wp.float16(1.5)) + wp.abs(-a) + wp.sign(a)
    out[i, 3] = wp.float16(wp.float64(a) * wp.float64(0.3)) + wp.float16(i)
    out[i, 4] = wp.length(wp.vec3h(a, k, a)) + wp.pow(a, k)
    total[i] += a
)",
                                    {0.5, 2}));
}

// wp.atan2(0.0, -0.0) is pi, so the sign of a zero can decide a result.
TEST(Builtins, GiveZerosWarpsSigns) {
  EXPECT_TRUE(mlir_agrees_with_warp(R"(@wp.func
def signs(v: wp.vec3):
    return wp.vec3(wp.copysign(1.0, v.x), wp.copysign(1.0, v.y), wp.copysign(1.0, v.z))

@wp.kernel
def zeros(x: wp.array3d[wp.vec3], t: wp.array2d[wp.transform], m: wp.array2d[wp.mat33], out: wp.array3d[wp.vec3], more: wp.array3d[wp.vec3]):
    i, j = wp.tid()
    v = x[i, j, 0]
    zero = x[i, j, 1] * 0.0
    q = wp.transform_get_rotation(t[i, j])
    null = wp.quat(zero, v.x * 0.0)
    product = q * null
    flat = wp.quat_rpy(zero.x, zero.y, v.z)
    out[i, j, 0] = signs(wp.quat_rotate(q, zero))
    out[i, j, 1] = signs(wp.quat_rotate_inv(q, zero))
    out[i, j, 2] = signs(m[i, j] * zero) + 2.0 * signs(zero * m[i, j])
    out[i, j, 3] = signs(wp.vec3(wp.dot(v, zero), wp.dot(q, null), wp.trace(m[i, j] * 0.0)))
    out[i, j, 4] = signs(wp.cross(v, zero)) + 2.0 * signs(-zero) + 4.0 * signs(wp.normalize(zero))
    out[i, j, 5] = signs(wp.vec3(product.x, product.w, -zero.x))
    more[i, j, 0] = signs(wp.inverse(wp.diag(v)) * zero)
    more[i, j, 1] = signs(wp.get_diag(m[i, j] * wp.diag(zero)))
    more[i, j, 2] = signs(wp.vec3(flat.x, flat.y, wp.determinant(m[i, j] * 0.0)))
    more[i, j, 3] = signs(wp.vec3(wp.dot(wp.vec4(*q), wp.vec4(*null)), wp.ddot(m[i, j], wp.diag(zero)), wp.lerp(zero.x, zero.y, v.z)))
    more[i, j, 4] = signs(wp.vec3(wp.min(zero.x, zero.y), wp.max(zero.x, zero.y), wp.clamp(zero.z, 0.0, 1.0)))
    more[i, j, 5] = signs(wp.min(zero, v * 0.0)) + 2.0 * signs(wp.max(zero, v * 0.0))
)"));
}

TEST(Builtins, DrawWarpsRandomNumbers) {
  EXPECT_TRUE(mlir_agrees_with_warp(R"(@wp.kernel
def draws(seed: int, whole: wp.array2d[int], words: wp.array2d[wp.uint32], real: wp.array2d[float], flat: wp.array2d[wp.vec2], solid: wp.array2d[wp.vec3]):
    i = wp.tid()
    state = wp.rand_init(seed, i)
    words[i, 0] = wp.rand_init(seed)
    words[i, 1] = wp.randu(state)
    words[i, 2] = wp.randu(state, wp.uint32(3), wp.uint32(1000))
    whole[i, 0] = wp.randi(state)
    whole[i, 1] = wp.randi(state, -7, 90)
    whole[i, 2] = int(wp.randf(state) * 16777216.0)
    real[i, 0] = wp.randf(state, -1.0, 3.0)
    for k in range(1, real.shape[1]):
        real[i, k] = wp.randn(state)
    flat[i, 0] = wp.sample_triangle(state)
    flat[i, 1] = wp.sample_unit_ring(state)
    flat[i, 2] = wp.sample_unit_disk(state)
    flat[i, 3] = wp.sample_unit_square(state)
    solid[i, 0] = wp.sample_unit_sphere_surface(state)
    solid[i, 1] = wp.sample_unit_sphere(state)
    solid[i, 2] = wp.sample_unit_hemisphere_surface(state)
    solid[i, 3] = wp.sample_unit_hemisphere(state)
    solid[i, 4] = wp.sample_unit_cube(state)
    words[i, 3] = state
)"));
}

TEST(Builtins, MakeWarpsNoise) {
  EXPECT_TRUE(mlir_agrees_with_warp(R"(@wp.kernel
def noisy(seed: int, points: wp.array[wp.vec4], out: wp.array2d[float]):
    i = wp.tid()
    state = wp.rand_init(seed)
    p = points[i]
    out[i, 0] = wp.noise(state, p.x)
    out[i, 1] = wp.noise(state, wp.vec2(p.x, p.y))
    out[i, 2] = wp.noise(state, wp.vec3(p.x, p.y, p.z))
    out[i, 3] = wp.noise(state, p)
)"));
}

TEST(Builtins, ConstructAndConvert) {
  EXPECT_TRUE(mlir_agrees_with_warp(R"(@wp.kernel
def build(x: wp.array[wp.vec3], n: wp.array[int], m: wp.array2d[wp.mat33], t: wp.array2d[wp.transform], s: wp.array[wp.spatial_matrix], out: wp.array2d[int]):
    i = wp.tid()
    v = x[i]
    q = wp.quat(v, 0.5)
    m[i, 0] = wp.matrix_from_cols(v, -v, wp.vec3(2.0)) + wp.identity(3, dtype=float)
    m[i, 1] = wp.matrix_from_rows(v, wp.vec3(), wp.vec3(wp.vec3i(n[i])))
    axis, angle = wp.quat_to_axis_angle(q)
    other = wp.vec3()
    turn = float(0.0)
    wp.quat_to_axis_angle(wp.quat_inverse(q), other, turn)
    pose = wp.transform(axis * angle, wp.quat_identity())
    t[i, 0] = pose * wp.transform_identity()
    wp.transform_set_rotation(pose, q)
    pose.p = other * turn
    t[i, 1] = pose
    s[i] = wp.spatial_adjoint(m[i, 2], m[i, 3])
    out[i, 0] = int(wp.uint8(n[i])) + int(wp.int8(v.x * 10.0)) + int(bool(n[i] - 1))
    out[i, 1] = wp.cast(wp.floor(v.y), int) + int(wp.int64(wp.uint32(n[i])) >> wp.int64(30))
    out[i, 2] = int(wp.uint8(n[i]) << wp.uint8(9)) + int(n[i] < v.z) + int(wp.uint32(3) < n[i]) + int(v == x[0])
    out[i, 3] = wp.lower_bound(n, n[i]) + wp.lower_bound(n, 1, 4, i) + wp.block_dim() + len(x)
)"));
}

}  // namespace
}  // namespace kgen
