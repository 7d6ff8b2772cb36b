// Warp's builtins: {name, overloads, BuiltinFacts}.
//
// A second row of one name adds overloads to the first.
// A name that starts with _ is no attribute of the Python module, so it can only be called.
// Overloads are tried in order. Each is "parameters -> results [as C++ name]", where :: leaves out wp::.
// Within one overload a letter stands for one thing:
//   K M N  a size             T  any type; T<S> is a scalar or composite of the scalar S
//   B  any scalar             S  any but bool          F  a float          I  an integer      Z  an integer or bool
//   W  32 or 64 bits wide     A  W or float16          X  an integer of 32 or 64 bits
//   V  W but not uint64       G  float32 or float64    texel  as T, for float, vec2 and vec4
// A parameter named dtype takes a type, which becomes a template argument.
// `index` is any integer and `any` is any type, each time afresh. indexable<RANK,T> includes indexed arrays.

#include "language/builtin_table.h"

#include "language/library_rules.h"

namespace kgen {
namespace {

bool has_kind(const Type* type, TypeKind kind) { return type != nullptr && type->is(kind); }

bool on_scalars(const CallTypes& types, const LibraryRules&) {
  return has_kind(types.first, TypeKind::Scalar) && has_kind(types.last, TypeKind::Scalar);
}
bool on_a_vector(const CallTypes& types, const LibraryRules&) { return has_kind(types.first, TypeKind::Vector); }
bool on_a_shape_or_tuple(const CallTypes& types, const LibraryRules&) {
  return has_kind(types.first, TypeKind::Opaque) || has_kind(types.first, TypeKind::Tuple);
}
bool gives_a_query(const CallTypes& types, const LibraryRules&) { return has_kind(types.result, TypeKind::Opaque); }
bool before_texture_gradients(const CallTypes&, const LibraryRules& rules) { return !rules.texture_gradients; }

constexpr AdjointRule kConstant{{.differentiable = false}};
constexpr AdjointRule kMissing{{.differentiable = false, .loses_gradient = true}};
constexpr AdjointRule kWrites{{.replayed = false}};
constexpr AdjointRule kWritesConstant{{.differentiable = false, .replayed = false}};
constexpr AdjointRule kNeedsOutput{{.needs_output = true}};
constexpr AdjointRule kTemplate{{.keeps_template_arguments = true}};
constexpr AdjointRule only(AdjointRule rule, decltype(AdjointRule::only) condition) { return {rule.facts, condition}; }

constexpr std::string_view kAtomicSum =
    "arr: indexable<1,T<A>>, i: index, value: T -> T | "
    "arr: indexable<2,T<A>>, i: index, j: index, value: T -> T | "
    "arr: indexable<3,T<A>>, i: index, j: index, k: index, value: T -> T | "
    "arr: indexable<4,T<A>>, i: index, j: index, k: index, l: index, value: T -> T";
constexpr std::string_view kAtomicWide =
    "arr: indexable<1,T<W>>, i: index, value: T -> T | "
    "arr: indexable<2,T<W>>, i: index, j: index, value: T -> T | "
    "arr: indexable<3,T<W>>, i: index, j: index, k: index, value: T -> T | "
    "arr: indexable<4,T<W>>, i: index, j: index, k: index, l: index, value: T -> T";
constexpr std::string_view kAtomicBits =
    "arr: indexable<1,T<X>>, i: index, value: T -> T | "
    "arr: indexable<2,T<X>>, i: index, j: index, value: T -> T | "
    "arr: indexable<3,T<X>>, i: index, j: index, k: index, value: T -> T | "
    "arr: indexable<4,T<X>>, i: index, j: index, k: index, l: index, value: T -> T";
constexpr std::string_view kMeshQueryNext =
    "query: MeshQueryAABB, index: i32 -> bool as mesh_query_aabb_next | "
    "query: mesh_sphere, index: i32 -> bool as mesh_query_sphere_next | "
    "query: MeshQuery, index: i32 -> bool as mesh_query_next_dynamic";

constexpr BuiltinRow kRows[] = {
    // Operators
    {"add", "a: T<S>, b: T -> T", {.words = "the sum of $0 and $1"}},
    {"sub", "a: T<S>, b: T -> T", {.words = "the difference of $0 and $1"}},
    {"mul",
     "a: S, b: S -> S | a: T<S>, b: S -> T | a: S, b: T<S> -> T | a: mat<M,N,S>, b: vec<N,S> -> vec<M,S> | "
     "a: vec<M,S>, b: mat<M,N,S> -> vec<N,S> | a: mat<M,K,S>, b: mat<K,N,S> -> mat<M,N,S> | "
     "a: quat<F>, b: quat<F> -> quat<F> | a: xform<F>, b: xform<F> -> xform<F>",
     {.words = "the product of $0 and $1"}},
    {"div",
     "a: S, b: S -> S | a: vec<N,S>, b: S -> vec<N,S> | a: S, b: vec<N,S> -> vec<N,S> | "
     "a: mat<M,N,S>, b: S -> mat<M,N,S> | a: S, b: mat<M,N,S> -> mat<M,N,S> | a: quat<F>, b: F -> quat<F> | "
     "a: F, b: quat<F> -> quat<F>",
     {.adjoint = only(kNeedsOutput, on_scalars), .words = "the quotient of $0 and $1"}},
    {"_div_approx",
     "a: F, b: F -> F as approx_div | a: vec<N,F>, b: F -> vec<N,F> as approx_div | "
     "a: F, b: vec<N,F> -> vec<N,F> as approx_div | a: mat<M,N,F>, b: F -> mat<M,N,F> as approx_div | "
     "a: F, b: mat<M,N,F> -> mat<M,N,F> as approx_div | a: quat<F>, b: F -> quat<F> as approx_div | "
     "a: F, b: quat<F> -> quat<F> as approx_div",
     {.adjoint = only(kNeedsOutput, on_scalars)}},
    {"floordiv", "a: S, b: S -> S", {.adjoint = kConstant}},
    {"mod", "a: S, b: S -> S | a: vec<N,S>, b: vec<N,S> -> vec<N,S>", {.adjoint = only(kMissing, on_a_vector)}},
    {"pow", "x: F, y: F -> F", {.adjoint = kNeedsOutput, .words = "$0 to the power $1", .safe_range = {0.25, 4}}},
    {"pos", "x: S -> S | x: vec<N,S> -> vec<N,S> | x: quat<F> -> quat<F> | x: mat<M,N,S> -> mat<M,N,S>"},
    {"neg",
     "x: S -> S | x: vec<N,S> -> vec<N,S> | x: quat<F> -> quat<F> | x: mat<M,N,S> -> mat<M,N,S>",
     {.words = "the negative of $0"}},
    {"unot", "a: Z -> bool | a: array<any> -> bool", {.adjoint = kConstant}},
    {"bit_and", "a: T<I>, b: T -> T", {.adjoint = kConstant}},
    {"bit_or", "a: T<I>, b: T -> T", {.adjoint = kConstant}},
    {"bit_xor", "a: T<I>, b: T -> T", {.adjoint = kConstant}},
    {"lshift", "a: T<I>, b: T -> T", {.adjoint = kConstant}},
    {"rshift", "a: T<I>, b: T -> T", {.adjoint = kConstant}},
    {"invert", "a: T<I> -> T", {.adjoint = kConstant}},

    // Conversions
    {"_cast", "a: any, dtype: T -> T", {.adjoint = kConstant}},
    {"_int8", "a: B -> i8", {.adjoint = kConstant}},
    {"_uint8", "a: B -> u8", {.adjoint = kConstant}},
    {"_int16", "a: B -> i16", {.adjoint = kConstant}},
    {"_uint16", "a: B -> u16", {.adjoint = kConstant}},
    {"_int32", "a: B -> i32", {.adjoint = kConstant}},
    {"_uint32", "a: B -> u32", {.adjoint = kConstant}},
    {"_int64", "a: B -> i64", {.adjoint = kConstant}},
    {"_uint64", "a: B -> u64", {.adjoint = kConstant}},
    {"_float16", "a: B -> f16"},
    {"_float32", "a: B -> f32"},
    {"_float64", "a: B -> f64"},
    {"_int", "a: B -> i32", {.adjoint = kConstant}},
    {"_float", "a: B -> f32"},
    {"_bool", "a: B -> bool as ::bool", {.adjoint = kConstant}},

    // Scalar math
    {"min", "a: S, b: S -> S | a: vec<N,S>, b: vec<N,S> -> vec<N,S> | a: vec<N,S> -> S"},
    {"max", "a: S, b: S -> S | a: vec<N,S>, b: vec<N,S> -> vec<N,S> | a: vec<N,S> -> S"},
    {"clamp", "x: S, low: S, high: S -> S", {.words = "$0 clamped to [$1, $2]"}},
    {"abs", "x: S -> S | x: vec<N,S> -> vec<N,S>", {.words = "|$0|"}},
    {"sign",
     "x: S -> S | x: vec<N,S> -> vec<N,S>",
     {.adjoint = kConstant, .words = "−1 if $0 is negative, and 1 if not"}},
    {"step", "x: S -> S", {.adjoint = kConstant, .words = "1 if $0 is negative, and 0 if not"}},
    {"nonzero", "x: S -> S", {.adjoint = kConstant, .words = "1 if $0 is not zero, and 0 if it is"}},
    {"copysign", "x: F, y: F -> F"},
    {"atan2", "y: F, x: F -> F"},
    {"sin", "x: F -> F", {.safe_range = {-16, 16}}},
    {"cos", "x: F -> F", {.safe_range = {-16, 16}}},
    {"tan", "x: F -> F", {.safe_range = {-1.25, 1.25}}},
    {"asin", "x: F -> F", {.safe_range = {-0.9375, 0.9375}}},
    {"acos", "x: F -> F", {.safe_range = {-0.9375, 0.9375}}},
    {"erfinv", "x: F -> F", {.adjoint = kNeedsOutput, .safe_range = {-0.9375, 0.9375}}},
    {"erfcinv", "x: F -> F", {.adjoint = kNeedsOutput, .safe_range = {0.0625, 1.9375}}},
    {"sinh", "x: F -> F", {.safe_range = {-4, 4}}},
    {"cosh", "x: F -> F", {.safe_range = {-4, 4}}},
    {"exp", "x: F -> F", {.adjoint = kNeedsOutput, .safe_range = {-20, 4}}},
    {"sqrt", "x: F -> F", {.adjoint = kNeedsOutput, .words = "√($0)", .safe_range = {0.0078125, 1e6}}},
    {"cbrt", "x: F -> F", {.adjoint = kNeedsOutput, .safe_range = {0.0078125, 1e6}}},
    {"log", "x: F -> F", {.words = "ln($0)", .safe_range = {0.0078125, 1e6}}},
    {"log2", "x: F -> F", {.safe_range = {0.0078125, 1e6}}},
    {"log10", "x: F -> F", {.safe_range = {0.0078125, 1e6}}},
    {"atan", "x: F -> F"},
    {"tanh", "x: F -> F", {.adjoint = kNeedsOutput}},
    {"erf", "x: F -> F"},
    {"erfc", "x: F -> F"},
    {"degrees", "x: F -> F"},
    {"radians", "x: F -> F"},
    {"round",
     "x: F -> F",
     {.adjoint = kConstant, .words = "$0 rounded to the nearest whole number, ties away from zero"}},
    {"rint", "x: F -> F", {.adjoint = kConstant, .words = "$0 rounded to the nearest whole number, ties to even"}},
    {"trunc", "x: F -> F", {.adjoint = kConstant, .words = "$0 rounded towards zero"}},
    {"floor", "x: F -> F", {.adjoint = kConstant, .words = "⌊$0⌋"}},
    {"ceil", "x: F -> F", {.adjoint = kConstant, .words = "⌈$0⌉"}},
    {"frac", "x: F -> F", {.adjoint = kMissing, .words = "the fractional part of $0"}},
    {"isfinite",
     "a: F -> bool | a: vec<N,F> -> bool | a: quat<F> -> bool | a: mat<M,N,F> -> bool",
     {.adjoint = kConstant, .words = "$0 is finite"}},
    {"isnan",
     "a: F -> bool | a: vec<N,F> -> bool | a: quat<F> -> bool | a: mat<M,N,F> -> bool",
     {.adjoint = kConstant, .words = "$0 is not a number"}},
    {"isinf",
     "a: F -> bool | a: vec<N,F> -> bool | a: quat<F> -> bool | a: mat<M,N,F> -> bool",
     {.adjoint = kConstant, .words = "$0 is infinite"}},
    {"lerp", "a: T<F>, b: T, t: F -> T", {.words = "the linear interpolation from $0 to $1 at $2"}},
    {"bit_count", "x: I -> i32", {.adjoint = kConstant, .only_with = &LibraryRules::bit_count}},
    {"value", "x: F -> F", {.only_with = &LibraryRules::value}},
    {"smoothstep", "a: F, b: F, x: F -> F", {.words = "the smooth step from $0 to $1 at $2"}},

    // Vectors and matrices
    {"dot", "a: vec<N,S>, b: vec<N,S> -> S | a: quat<F>, b: quat<F> -> F", {.words = "⟨$0, $1⟩"}},
    {"ddot", "a: mat<M,N,S>, b: mat<M,N,S> -> S", {.words = "the sum of the products of the entries of $0 and $1"}},
    {"argmin", "a: vec<N,S> -> u32", {.adjoint = kConstant, .words = "the index of the smallest component of $0"}},
    {"argmax", "a: vec<N,S> -> u32", {.adjoint = kConstant, .words = "the index of the largest component of $0"}},
    {"outer", "a: vec<M,S>, b: vec<N,S> -> mat<M,N,S>", {.words = "the outer product of $0 and $1"}},
    {"cross", "a: vec<3,S>, b: vec<3,S> -> vec<3,S>", {.words = "the cross product of $0 and $1"}},
    {"skew", "vec: vec<3,S> -> mat<3,3,S>", {.words = "the skew-symmetric matrix of $0"}},
    {"length", "a: vec<N,F> -> F | a: quat<F> -> F", {.adjoint = kNeedsOutput, .words = "‖$0‖"}},
    {"length_sq", "a: vec<N,S> -> S | a: quat<F> -> F", {.words = "‖$0‖²"}},
    {"normalize",
     "a: vec<N,F> -> vec<N,F> | a: quat<F> -> quat<F>",
     {.adjoint = only(kNeedsOutput, on_a_vector), .words = "the unit vector along $0"}},
    {"transpose", "a: mat<M,N,S> -> mat<N,M,S>", {.words = "the transpose of $0"}},
    {"inverse",
     "a: mat<2,2,F> -> mat<2,2,F> | a: mat<3,3,F> -> mat<3,3,F> | a: mat<4,4,F> -> mat<4,4,F>",
     {.adjoint = kNeedsOutput, .words = "the inverse of $0"}},
    {"_inverse_approx",
     "a: mat<2,2,F> -> mat<2,2,F> as approx_inverse | a: mat<3,3,F> -> mat<3,3,F> as approx_inverse | "
     "a: mat<4,4,F> -> mat<4,4,F> as approx_inverse",
     {.adjoint = kNeedsOutput}},
    {"determinant", "a: mat<2,2,F> -> F | a: mat<3,3,F> -> F | a: mat<4,4,F> -> F", {.words = "det($0)"}},
    {"trace", "a: mat<N,N,S> -> S", {.words = "tr($0)"}},
    {"diag", "vec: vec<N,S> -> mat<N,N,S>", {.words = "the diagonal matrix with $0 on its diagonal"}},
    {"get_diag", "mat: mat<N,N,S> -> vec<N,S>", {.words = "the diagonal of $0"}},
    {"cw_mul",
     "a: vec<N,S>, b: vec<N,S> -> vec<N,S> | a: mat<M,N,S>, b: mat<M,N,S> -> mat<M,N,S>",
     {.words = "the componentwise product of $0 and $1"}},
    {"cw_div",
     "a: vec<N,S>, b: vec<N,S> -> vec<N,S> | a: mat<M,N,S>, b: mat<M,N,S> -> mat<M,N,S>",
     {.adjoint = kNeedsOutput, .words = "the componentwise quotient of $0 and $1"}},
    {"svd3",
     "A: mat<3,3,F> -> mat<3,3,F>, vec<3,F>, mat<3,3,F> | "
     "A: mat<3,3,F>, U: mat<3,3,F>, sigma: vec<3,F>, V: mat<3,3,F> -> void",
     {.words = "the factors U, σ and V of the singular value decomposition of $0"}},
    {"svd2",
     "A: mat<2,2,F> -> mat<2,2,F>, vec<2,F>, mat<2,2,F> | "
     "A: mat<2,2,F>, U: mat<2,2,F>, sigma: vec<2,F>, V: mat<2,2,F> -> void"},
    {"qr3", "A: mat<3,3,F> -> mat<3,3,F>, mat<3,3,F> | A: mat<3,3,F>, Q: mat<3,3,F>, R: mat<3,3,F> -> void"},
    {"eig3",
     "A: mat<3,3,F> -> mat<3,3,F>, vec<3,F> | A: mat<3,3,F>, Q: mat<3,3,F>, d: vec<3,F> -> void",
     {.words = "the eigenvectors and eigenvalues of $0"}},

    // Quaternions, transforms and spatial algebra
    {"quat_from_axis_angle",
     "axis: vec<3,F>, angle: F -> quat<F>",
     {.words = "the quaternion that turns about the axis $0 by the angle $1"}},
    {"quat_to_axis_angle",
     "quat: quat<F> -> vec<3,F>, F | quat: quat<F>, axis: vec<3,F>, angle: F -> void",
     {.words = "the axis and the angle of the quaternion $0"}},
    {"quat_from_matrix", "mat: mat<3,3,F> -> quat<F> | mat: mat<4,4,F> -> quat<F>"},
    {"quat_rpy", "roll: F, pitch: F, yaw: F -> quat<F>"},
    {"quat_inverse", "quat: quat<F> -> quat<F>", {.words = "the conjugate of the quaternion $0"}},
    {"quat_rotate", "quat: quat<F>, vec: vec<3,F> -> vec<3,F>", {.words = "$1 rotated by the quaternion $0"}},
    {"quat_rotate_inv",
     "quat: quat<F>, vec: vec<3,F> -> vec<3,F>",
     {.words = "$1 rotated by the inverse of the quaternion $0"}},
    {"quat_slerp",
     "a: quat<F>, b: quat<F>, t: F -> quat<F>",
     {.adjoint = kNeedsOutput, .words = "the spherical interpolation from $0 to $1 at $2"}},
    {"quat_to_matrix", "quat: quat<F> -> mat<3,3,F>", {.words = "the rotation matrix of the quaternion $0"}},
    {"transform_get_translation", "xform: xform<F> -> vec<3,F>", {.words = "the translation of $0"}},
    {"transform_get_rotation", "xform: xform<F> -> quat<F>", {.words = "the rotation of $0"}},
    {"transform_set_translation", "xform: xform<F>, p: vec<3,F> -> void"},
    {"transform_set_rotation", "xform: xform<F>, q: quat<F> -> void"},
    {"transform_multiply", "a: xform<F>, b: xform<F> -> xform<F>", {.words = "the transform $0 composed with $1"}},
    {"transform_inverse", "xform: xform<F> -> xform<F>", {.words = "the inverse of the transform $0"}},
    {"transform_point",
     "xform: xform<F>, point: vec<3,F> -> vec<3,F> | mat: mat<4,4,F>, point: vec<3,F> -> vec<3,F>",
     {.words = "the point $1 moved by the transform $0"}},
    {"transform_vector",
     "xform: xform<F>, vec: vec<3,F> -> vec<3,F> | mat: mat<4,4,F>, vec: vec<3,F> -> vec<3,F>",
     {.words = "the vector $1 rotated by the transform $0"}},
    {"_spatial_adjoint", "r: mat<3,3,F>, s: mat<3,3,F> -> mat<6,6,F>"},
    {"spatial_dot", "a: vec<6,F>, b: vec<6,F> -> F", {.words = "⟨$0, $1⟩"}},
    {"spatial_cross", "a: vec<6,F>, b: vec<6,F> -> vec<6,F>"},
    {"spatial_cross_dual", "a: vec<6,F>, b: vec<6,F> -> vec<6,F>"},
    {"spatial_top", "svec: vec<6,F> -> vec<3,F>", {.words = "the first three components of $0"}},
    {"spatial_bottom", "svec: vec<6,F> -> vec<3,F>", {.words = "the last three components of $0"}},

    // Arrays and atomics
    {"atomic_add", kAtomicSum, {.adjoint = kWrites}},
    {"atomic_sub", kAtomicSum, {.adjoint = kWrites}},
    {"atomic_min", kAtomicWide, {.adjoint = kWrites}},
    {"atomic_max", kAtomicWide, {.adjoint = kWrites}},
    {"atomic_exch", kAtomicWide, {.adjoint = kWritesConstant}},
    {"atomic_and", kAtomicBits, {.adjoint = kWritesConstant}},
    {"atomic_or", kAtomicBits, {.adjoint = kWritesConstant}},
    {"atomic_xor", kAtomicBits, {.adjoint = kWritesConstant}},
    {"atomic_cas",
     "arr: indexable<1,T<W>>, i: index, compare: T, value: T -> T | "
     "arr: indexable<2,T<W>>, i: index, j: index, compare: T, value: T -> T | "
     "arr: indexable<3,T<W>>, i: index, j: index, k: index, compare: T, value: T -> T | "
     "arr: indexable<4,T<W>>, i: index, j: index, k: index, l: index, compare: T, value: T -> T",
     {.adjoint = kWritesConstant}},
    {"array_store",
     "arr: indexable<1,T>, i: index, value: T -> void | "
     "arr: indexable<2,T>, i: index, j: index, value: T -> void | "
     "arr: indexable<3,T>, i: index, j: index, k: index, value: T -> void | "
     "arr: indexable<4,T>, i: index, j: index, k: index, l: index, value: T -> void",
     {.adjoint = kWrites}},
    {"lower_bound",
     "arr: array<S>, value: S -> i32 | arr: array<S>, arr_begin: i32, arr_end: i32, value: S -> i32",
     {.adjoint = kConstant, .words = "the index of the first element of the sorted array $0 that is not below $1"}},

    // Control
    {"_tid",
     "-> i32 as ::builtin_tid1d | -> i32, i32 as ::builtin_tid2d | -> i32, i32, i32 as ::builtin_tid3d | "
     "-> i32, i32, i32, i32 as ::builtin_tid4d",
     {.adjoint = kConstant, .words = "the index of the thread"}},
    {"block_dim", "-> i32 as ::builtin_block_dim", {.adjoint = kConstant, .words = "the number of threads in a block"}},
    {"_range",
     "end: i32 -> range | start: i32, end: i32 -> range | start: i32, end: i32, step: i32 -> range",
     {.adjoint = kConstant}},
    {"_reversed", "range: range -> range as iter_reverse", {.adjoint = kConstant}},
    {"_iter_next",
     "range: range -> i32 | query: HashGridQuery -> i32 | query: grid_half -> i32 | "
     "query: grid_double -> i32 | query: MeshQuery -> i32",
     {.adjoint = kConstant}},
    {"where",
     "cond: Z, value_if_true: T, value_if_false: T -> T | "
     "arr: array<any>, value_if_true: T, value_if_false: T -> T",
     {.words = "$1 if $0, and $2 if not"}},
    {"_assign", "dest: any, src: any -> void"},
    {"_len", "a: array<any> -> i32", {.adjoint = kConstant, .words = "the number of elements of $0"}},
    {"_print", "value: any -> void"},
    {"expect_eq", "a: T<B>, b: T -> void", {.adjoint = kConstant}},
    {"_expect_neq", "a: T<B>, b: T -> void", {.adjoint = kConstant}},
    {"expect_near",
     "a: F, b: F, tolerance: F=1e-06 -> void | a: vec<N,F>, b: vec<N,F>, tolerance: F=1e-06 -> void | "
     "a: f64, b: f64, tolerance: f32=1e-06 -> void | a: quat<F>, b: quat<F>, tolerance: F=1e-06 -> void | "
     "a: mat<M,N,F>, b: mat<M,N,F>, tolerance: F=1e-06 -> void",
     {.adjoint = kConstant}},

    // Random numbers and noise
    {"rand_init",
     "seed: i32 -> u32 | seed: i32, offset: i32 -> u32",
     {.adjoint = kConstant, .words = "Warp's random state for the seed $0 and the offset $1"}},
    {"randi",
     "state: u32 -> i32 | state: u32, low: i32, high: i32 -> i32",
     {.adjoint = kConstant, .words = "the next uniform integer in [$1, $2) from the random state $0"}},
    {"randu", "state: u32 -> u32 | state: u32, low: u32, high: u32 -> u32", {.adjoint = kConstant}},
    {"randf",
     "state: u32 -> f32",
     {.adjoint = kConstant, .words = "the next uniform number in [0, 1) from the random state $0"}},
    {"randf",
     "state: u32, low: f32, high: f32 -> f32",
     {.adjoint = kConstant, .words = "the next uniform number in [$1, $2) from the random state $0"}},
    {"randn",
     "state: u32 -> f32",
     {.adjoint = kConstant, .words = "the next standard normal number from the random state $0"}},
    {"poisson", "state: u32, lam: f32 -> u32", {.adjoint = kConstant}},
    {"sample_cdf", "state: u32, cdf: array<f32> -> i32", {.adjoint = kConstant}},
    {"sample_triangle", "state: u32 -> vec<2,f32>", {.adjoint = kConstant}},
    {"sample_unit_ring", "state: u32 -> vec<2,f32>", {.adjoint = kConstant}},
    {"sample_unit_disk", "state: u32 -> vec<2,f32>", {.adjoint = kConstant}},
    {"sample_unit_square", "state: u32 -> vec<2,f32>", {.adjoint = kConstant}},
    {"sample_unit_sphere_surface", "state: u32 -> vec3", {.adjoint = kConstant}},
    {"sample_unit_sphere", "state: u32 -> vec3", {.adjoint = kConstant}},
    {"sample_unit_hemisphere_surface", "state: u32 -> vec3", {.adjoint = kConstant}},
    {"sample_unit_hemisphere", "state: u32 -> vec3", {.adjoint = kConstant}},
    {"sample_unit_cube", "state: u32 -> vec3", {.adjoint = kConstant}},
    {"noise",
     "state: u32, x: f32 -> f32 | state: u32, xy: vec<2,f32> -> f32 | state: u32, xyz: vec3 -> f32 | "
     "state: u32, xyzt: vec<4,f32> -> f32"},
    {"pnoise",
     "state: u32, x: f32, px: i32 -> f32 | state: u32, xy: vec<2,f32>, px: i32, py: i32 -> f32 | "
     "state: u32, xyz: vec3, px: i32, py: i32, pz: i32 -> f32 | "
     "state: u32, xyzt: vec<4,f32>, px: i32, py: i32, pz: i32, pt: i32 -> f32"},
    {"curlnoise",
     "state: u32, xy: vec<2,f32>, octaves: u32=1, lacunarity: f32=2.0, gain: f32=0.5 -> vec<2,f32> | "
     "state: u32, xyz: vec3, octaves: u32=1, lacunarity: f32=2.0, gain: f32=0.5 -> vec3 | "
     "state: u32, xyzt: vec<4,f32>, octaves: u32=1, lacunarity: f32=2.0, gain: f32=0.5 -> vec3"},

    // Bounding volume hierarchies
    {"_bvh_query_aabb", "id: u64, low: vec3, high: vec3, root: i32=-1 -> bvh_box", {.adjoint = kConstant}},
    {"_bvh_query_ray", "id: u64, start: vec3, dir: vec3, root: i32=-1 -> bvh_ray", {.adjoint = kConstant}},
    {"_bvh_query_capsule",
     "id: u64, start: vec3, dir: vec3, radius: f32, root: i32=-1 -> bvh_capsule",
     {.adjoint = kConstant}},
    {"_bvh_query_sphere", "id: u64, center: vec3, radius: f32, root: i32=-1 -> bvh_sphere", {.adjoint = kConstant}},
    {"_bvh_query_next",
     "query: bvh_box, index: i32, max_dist: f32=inf -> bool | "
     "query: bvh_ray, index: i32, max_dist: f32=inf -> bool as bvh_query_ray_next | "
     "query: bvh_capsule, index: i32, max_dist: f32=inf -> bool as bvh_query_capsule_next | "
     "query: bvh_sphere, index: i32, max_dist: f32=inf -> bool as bvh_query_sphere_next | "
     "query: BvhQuery, index: i32, max_dist: f32=inf -> bool as bvh_query_next_dynamic",
     {.adjoint = kConstant}},
    {"_bvh_get_group_root", "id: u64, group: i32 -> i32", {.adjoint = kConstant}},
    {"_mesh_get_group_root", "id: u64, group: i32 -> i32", {.adjoint = kConstant}},

    // Meshes
    {"_mesh_query_point",
     "id: u64, point: vec3, max_dist: f32, inside: f32, face: i32, bary_u: f32, bary_v: f32 -> bool | "
     "id: u64, point: vec3, max_dist: f32 -> MeshQueryPoint",
     {.adjoint = only(kNeedsOutput, gives_a_query),
      .words = "the signed closest-point query on the mesh $0 from $1 within $2"}},
    {"_mesh_query_point_sign_parity",
     "id: u64, point: vec3, max_dist: f32, inside: f32, face: i32, bary_u: f32, bary_v: f32, n_sample: i32=1, "
     "perturbation_scale: f32=0.1 -> bool | "
     "id: u64, point: vec3, max_dist: f32, n_sample: i32=1, perturbation_scale: f32=0.1 -> MeshQueryPoint",
     {.adjoint = only(kNeedsOutput, gives_a_query)}},
    {"_mesh_query_point_no_sign",
     "id: u64, point: vec3, max_dist: f32, face: i32, bary_u: f32, bary_v: f32 -> bool | "
     "id: u64, point: vec3, max_dist: f32 -> MeshQueryPoint",
     {.adjoint = only(kNeedsOutput, gives_a_query),
      .words = "the unsigned closest-point query on the mesh $0 from $1 within $2"}},
    {"_mesh_query_furthest_point_no_sign",
     "id: u64, point: vec3, min_dist: f32, face: i32, bary_u: f32, bary_v: f32 -> bool | "
     "id: u64, point: vec3, min_dist: f32 -> MeshQueryPoint",
     {.adjoint = only(kNeedsOutput, gives_a_query)}},
    {"_mesh_query_point_sign_normal",
     "id: u64, point: vec3, max_dist: f32, inside: f32, face: i32, bary_u: f32, bary_v: f32, epsilon: f32=0.001 -> "
     "bool | "
     "id: u64, point: vec3, max_dist: f32, epsilon: f32=0.001 -> MeshQueryPoint",
     {.adjoint = only(kNeedsOutput, gives_a_query)}},
    {"_mesh_query_point_sign_winding_number",
     "id: u64, point: vec3, max_dist: f32, inside: f32, face: i32, bary_u: f32, bary_v: f32, accuracy: f32=2.0, "
     "threshold: f32=0.5 -> bool | "
     "id: u64, point: vec3, max_dist: f32, accuracy: f32=2.0, threshold: f32=0.5 -> MeshQueryPoint",
     {.adjoint = only(kNeedsOutput, gives_a_query)}},
    {"_mesh_query_ray",
     "id: u64, start: vec3, dir: vec3, max_t: f32, t: f32, bary_u: f32, bary_v: f32, sign: f32, normal: vec3, face: "
     "i32, root: i32=-1 -> bool | "
     "id: u64, start: vec3, dir: vec3, max_t: f32, root: i32=-1 -> MeshQueryRay",
     {.adjoint = only(kNeedsOutput, gives_a_query),
      .words = "the query on the mesh $0 of a ray from $1 along $2 up to $3"}},
    {"_mesh_query_ray_anyhit",
     "id: u64, start: vec3, dir: vec3, max_t: f32, root: i32=-1 -> bool",
     {.adjoint = kConstant}},
    {"_mesh_query_ray_count_intersections",
     "id: u64, start: vec3, dir: vec3, root: i32=-1 -> i32",
     {.adjoint = kConstant}},
    {"_mesh_query_aabb", "id: u64, low: vec3, high: vec3 -> MeshQueryAABB", {.adjoint = kConstant}},
    {"_mesh_query_sphere", "id: u64, center: vec3, radius: f32 -> mesh_sphere", {.adjoint = kConstant}},
    {"_mesh_query_next", kMeshQueryNext, {.adjoint = kConstant}},
    {"_mesh_query_aabb_next", kMeshQueryNext, {.adjoint = kConstant}},
    {"_mesh_eval_position",
     "id: u64, face: i32, bary_u: f32, bary_v: f32 -> vec3",
     {.words = "the point of the mesh $0 on face $1 at barycentric ($2, $3)"}},
    {"_mesh_eval_velocity",
     "id: u64, face: i32, bary_u: f32, bary_v: f32 -> vec3",
     {.words = "the velocity of the mesh $0 on face $1 at barycentric ($2, $3)"}},
    {"_mesh_eval_face_normal",
     "id: u64, face: i32 -> vec3",
     {.adjoint = kConstant, .words = "the unit normal of face $1 of the mesh $0"}},
    {"_mesh_get", "id: u64 -> Mesh", {.adjoint = kConstant}},
    {"_mesh_get_bvh", "id: u64 -> u64", {.adjoint = kConstant}},
    {"_mesh_get_point",
     "id: u64, index: i32 -> vec3",
     {.adjoint = kConstant, .words = "the point that entry $1 of the index list of the mesh $0 names"}},
    {"_mesh_get_velocity", "id: u64, index: i32 -> vec3", {.adjoint = kConstant}},
    {"_mesh_get_index",
     "id: u64, index: i32 -> i32",
     {.adjoint = kConstant, .words = "entry $1 of the index list of the mesh $0"}},
    {"_intersect_tri_tri",
     "v0: vec3, v1: vec3, v2: vec3, u0: vec3, u1: vec3, u2: vec3 -> i32 | "
     "v0: vec<3,f64>, v1: vec<3,f64>, v2: vec<3,f64>, u0: vec<3,f64>, u1: vec<3,f64>, u2: vec<3,f64> -> i32",
     {.adjoint = kConstant}},
    {"_closest_point_edge_edge",
     "p1: vec3, q1: vec3, p2: vec3, q2: vec3, epsilon: f32 -> vec3",
     {.words = "the 3-vector (s, t, distance) of the closest points of the segments from $0 to $1 and from $2 to $3, "
               "with tolerance $4"}},

    // Hash grids
    {"_hash_grid_query",
     "id: u64, point: vec<3,f32>, max_dist: f32 -> HashGridQuery | "
     "id: u64, point: vec<3,f32>, max_dist: f32, group: i32 -> HashGridQuery | "
     "id: u64, point: vec<3,f16>, max_dist: f16 -> grid_half | "
     "id: u64, point: vec<3,f16>, max_dist: f16, group: i32 -> grid_half | "
     "id: u64, point: vec<3,f64>, max_dist: f64 -> grid_double | "
     "id: u64, point: vec<3,f64>, max_dist: f64, group: i32 -> grid_double",
     {.adjoint = kConstant, .words = "the candidates that the hash grid $0 finds within $2 of $1"}},
    {"_hash_grid_query_next",
     "query: HashGridQuery, index: i32 -> bool | query: grid_half, index: i32 -> bool | "
     "query: grid_double, index: i32 -> bool",
     {.adjoint = kConstant}},
    {"_hash_grid_point_id",
     "id: u64, index: i32 -> i32",
     {.adjoint = kConstant, .words = "the point at place $1 in the cell order of the hash grid $0"}},

    // Volumes and textures
    {"_texture_sample",
     "tex: Texture1D, u: f32, dtype: texel, lod: f32=-1.0 -> T | "
     "tex: Texture2D, uv: vec<2,f32>, dtype: texel, lod: f32=-1.0 -> T | "
     "tex: Texture2D, u: f32, v: f32, dtype: texel, lod: f32=-1.0 -> T | "
     "tex: Texture3D, uvw: vec3, dtype: texel, lod: f32=-1.0 -> T | "
     "tex: Texture3D, u: f32, v: f32, w: f32, dtype: texel, lod: f32=-1.0 -> T",
     {.adjoint = only(kConstant, before_texture_gradients)}},
    {"_volume_sample",
     "id: u64, uvw: vec3, sampling_mode: i32, dtype: V -> V | "
     "id: u64, uvw: vec3, sampling_mode: i32, dtype: vec<3,G> -> vec<3,G> | "
     "id: u64, uvw: vec3, sampling_mode: i32, dtype: vec<4,G> -> vec<4,G>"},
    {"_volume_sample_grad",
     "id: u64, uvw: vec3, sampling_mode: i32, grad: vec<3,V>, dtype: V -> V | "
     "id: u64, uvw: vec3, sampling_mode: i32, grad: mat<3,3,G>, dtype: vec<3,G> -> vec<3,G> | "
     "id: u64, uvw: vec3, sampling_mode: i32, grad: mat<4,3,G>, dtype: vec<4,G> -> vec<4,G>"},
    {"_volume_lookup",
     "id: u64, i: i32, j: i32, k: i32, dtype: V -> V | "
     "id: u64, i: i32, j: i32, k: i32, dtype: vec<3,G> -> vec<3,G> | "
     "id: u64, i: i32, j: i32, k: i32, dtype: vec<4,G> -> vec<4,G>",
     {.adjoint = kConstant}},
    {"volume_sample_f", "id: u64, uvw: vec3, sampling_mode: i32 -> f32"},
    {"volume_lookup_f", "id: u64, i: i32, j: i32, k: i32 -> f32", {.adjoint = kConstant}},
    {"_volume_store_f", "id: u64, i: i32, j: i32, k: i32, value: f32 -> void", {.adjoint = kConstant}},
    {"volume_sample_v", "id: u64, uvw: vec3, sampling_mode: i32 -> vec3"},
    {"volume_lookup_v", "id: u64, i: i32, j: i32, k: i32 -> vec3", {.adjoint = kConstant}},
    {"_volume_store_v", "id: u64, i: i32, j: i32, k: i32, value: vec3 -> void", {.adjoint = kConstant}},
    {"volume_sample_i", "id: u64, uvw: vec3 -> i32", {.adjoint = kConstant}},
    {"volume_lookup_i", "id: u64, i: i32, j: i32, k: i32 -> i32", {.adjoint = kConstant}},
    {"_volume_store_i", "id: u64, i: i32, j: i32, k: i32, value: i32 -> void", {.adjoint = kConstant}},
    {"volume_sample_grad_f", "id: u64, uvw: vec3, sampling_mode: i32, grad: vec3 -> f32"},
    {"_volume_store",
     "id: u64, i: i32, j: i32, k: i32, value: V -> void | "
     "id: u64, i: i32, j: i32, k: i32, value: vec<3,G> -> void | "
     "id: u64, i: i32, j: i32, k: i32, value: vec<4,G> -> void",
     {.adjoint = kConstant}},
    {"_volume_sample_index",
     "id: u64, uvw: vec3, sampling_mode: i32, voxel_data: array<V>, background: V -> V | "
     "id: u64, uvw: vec3, sampling_mode: i32, voxel_data: array<vec<3,G>>, background: vec<3,G> -> vec<3,G> | "
     "id: u64, uvw: vec3, sampling_mode: i32, voxel_data: array<vec<4,G>>, background: vec<4,G> -> vec<4,G>"},
    {"_volume_sample_grad_index",
     "id: u64, uvw: vec3, sampling_mode: i32, voxel_data: array<V>, background: V, grad: vec<3,V> -> V | "
     "id: u64, uvw: vec3, sampling_mode: i32, voxel_data: array<vec<3,G>>, background: vec<3,G>, grad: mat<3,3,G> -> "
     "vec<3,G> | "
     "id: u64, uvw: vec3, sampling_mode: i32, voxel_data: array<vec<4,G>>, background: vec<4,G>, grad: mat<4,3,G> -> "
     "vec<4,G>"},
    {"volume_lookup_index", "id: u64, i: i32, j: i32, k: i32 -> i32", {.adjoint = kConstant}},
    {"volume_voxel_count", "id: u64 -> i32", {.adjoint = kConstant}},
    {"volume_index_to_world", "id: u64, uvw: vec3 -> vec3 | id: u64, uvw: vec<3,f64> -> vec<3,f64>"},
    {"volume_index_to_world_dir", "id: u64, uvw: vec3 -> vec3 | id: u64, uvw: vec<3,f64> -> vec<3,f64>"},
    {"volume_world_to_index", "id: u64, xyz: vec3 -> vec3 | id: u64, xyz: vec<3,f64> -> vec<3,f64>"},
    {"volume_world_to_index_dir", "id: u64, xyz: vec3 -> vec3 | id: u64, xyz: vec<3,f64> -> vec<3,f64>"},

    // Queries that a block runs together
    {"_tile_bvh_query_aabb", "id: u64, low: vec3, high: vec3 -> BvhQueryTiled", {.adjoint = kConstant}},
    {"_bvh_query_aabb_tiled",
     "id: u64, low: vec3, high: vec3 -> BvhQueryTiled as tile_bvh_query_aabb",
     {.adjoint = kConstant}},
    {"_tile_bvh_query_ray", "id: u64, start: vec3, dir: vec3 -> BvhQueryTiled", {.adjoint = kConstant}},
    {"_bvh_query_ray_tiled",
     "id: u64, start: vec3, dir: vec3 -> BvhQueryTiled as tile_bvh_query_ray",
     {.adjoint = kConstant}},
    {"_tile_mesh_query_aabb", "id: u64, low: vec3, high: vec3 -> MeshQueryAABBTiled", {.adjoint = kConstant}},
    {"_mesh_query_aabb_tiled",
     "id: u64, low: vec3, high: vec3 -> MeshQueryAABBTiled as tile_mesh_query_aabb",
     {.adjoint = kConstant}},
    {"_tile_query_valid", "query: BvhQueryTiled -> bool | query: MeshQueryAABBTiled -> bool", {.adjoint = kConstant}},

    // Builtins that take types or any number of arguments; extractor/lower has a rule for each.
    {"_vector", ""},
    {"_matrix", ""},
    {"_quaternion", ""},
    {"_transformation", ""},
    {"_spatial_vector", ""},
    {"_matrix_from_cols", ""},
    {"_matrix_from_rows", ""},
    {"_identity", "", {.adjoint = kConstant}},
    {"quat_identity", "", {.adjoint = kConstant, .words = "the identity quaternion"}},
    {"transform_identity", "", {.adjoint = kConstant, .words = "the identity transform"}},
    {"printf", "", {.adjoint = kConstant}},
    {"_array", ""},
    {"_zeros", ""},
    {"_empty", "", {.only_with = &LibraryRules::empty}},

    // Tiles, whose types depend on the values of constants; extractor/lower has a rule for each.
    {"_tile", ""},
    {"_untile", ""},
    {"_tile_zeros", "", {.adjoint = kConstant}},
    {"_tile_ones", "", {.adjoint = kConstant}},
    {"_tile_empty", "", {.adjoint = kConstant}},
    {"_tile_full", "", {.adjoint = kMissing}},
    {"_tile_from_thread", "", {.adjoint = kMissing}},
    {"_tile_randi", "", {.adjoint = kConstant}},
    {"_tile_randf", "", {.adjoint = kConstant}},
    {"_tile_arange", "", {.adjoint = kConstant}},
    {"_tile_load", ""},
    {"_tile_load_indexed", ""},
    {"_tile_store", "", {.adjoint = kWrites}},
    {"_tile_store_indexed", "", {.adjoint = kWrites}},
    {"_tile_atomic_add", "", {.adjoint = kWrites}},
    {"_tile_atomic_add_indexed", "", {.adjoint = kWrites}},
    {"_tile_view", "", {.adjoint = kConstant}},
    {"_tile_squeeze", ""},
    {"_tile_reshape", ""},
    {"_tile_transpose", ""},
    {"_tile_broadcast", ""},
    {"_tile_astype", ""},
    {"_tile_assign", ""},
    {"_tile_extract", ""},
    {"_tile_scatter_add", ""},
    {"_tile_scatter_masked", ""},
    {"_tile_sum", ""},
    {"_tile_min", "", {.adjoint = kMissing}},
    {"_tile_max", "", {.adjoint = kMissing}},
    {"_tile_argmin", "", {.adjoint = kConstant}},
    {"_tile_argmax", "", {.adjoint = kConstant}},
    {"_tile_reduce", "", {.adjoint = kMissing}},
    {"_tile_dot", ""},
    {"_tile_axpy", ""},
    {"_tile_sort", "", {.adjoint = kMissing}},
    {"_tile_scan_inclusive", "", {.adjoint = kMissing}},
    {"_tile_scan_exclusive", "", {.adjoint = kMissing}},
    {"_tile_scan_max_inclusive", "", {.adjoint = kMissing}},
    {"_tile_scan_min_inclusive", "", {.adjoint = kMissing}},
    {"_tile_map", ""},
    {"_tile_matmul", "", {.adjoint = kTemplate}},
    {"_tile_fft", "", {.adjoint = kTemplate}},
    {"_tile_ifft", "", {.adjoint = kTemplate}},
    {"_tile_diag_add", "", {.adjoint = kConstant}},
    {"_tile_cholesky", "", {.adjoint = kTemplate}},
    {"_tile_cholesky_inplace", "", {.adjoint = kConstant}},
    {"_tile_cholesky_solve", "", {.adjoint = kConstant}},
    {"_tile_cholesky_solve_inplace", "", {.adjoint = kConstant}},
    {"_tile_lower_solve", "", {.adjoint = kTemplate}},
    {"_tile_lower_solve_inplace", "", {.adjoint = kConstant}},
    {"_tile_upper_solve", "", {.adjoint = kConstant}},
    {"_tile_upper_solve_inplace", "", {.adjoint = kConstant}},
    {"_tile_lu", "", {.adjoint = kTemplate, .only_with = &LibraryRules::tile_factorizations}},
    {"_tile_ldlt", "", {.adjoint = kTemplate, .only_with = &LibraryRules::tile_factorizations}},
    {"_tile_bvh_query_next", "", {.adjoint = kConstant}},
    {"_bvh_query_next_tiled", ""},
    {"_tile_mesh_query_aabb_next", "", {.adjoint = kConstant}},
    {"_mesh_query_aabb_next_tiled", ""},
};

constexpr NativeAdjoints kNativeAdjoints[] = {
    {kTemplate, "tile_matmul_acc tile_sum_axis"},
    {kWritesConstant, "index indexref"},
    {{{.differentiable = false, .replayed = false, .loses_gradient = true}}, "store"},
    {kMissing, "tile_reduce_axis tuple"},
    {kConstant,
     "array_t bit_and_inplace bit_or_inplace bit_xor_inplace fixedarray_empty fixedarray_t fixedarray_zeros load "
     "slice_t tile_bit_and tile_bit_and_inplace tile_bit_or tile_bit_or_inplace tile_bit_xor tile_bit_xor_inplace"},
    {only(kConstant, on_a_shape_or_tuple), "extract"},
};

}  // namespace

std::span<const BuiltinRow> builtin_rows() { return kRows; }
std::span<const NativeAdjoints> native_adjoints() { return kNativeAdjoints; }

}  // namespace kgen
