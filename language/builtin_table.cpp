// Warp's builtins: {name, overloads, safe range of the first argument, the rule of the versions that have it}.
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

#include "language/builtins.h"
#include "language/library_rules.h"

namespace kgen {
namespace {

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
    {"add", "a: T<S>, b: T -> T"},
    {"sub", "a: T<S>, b: T -> T"},
    {"mul",
     "a: S, b: S -> S | a: T<S>, b: S -> T | a: S, b: T<S> -> T | a: mat<M,N,S>, b: vec<N,S> -> vec<M,S> | "
     "a: vec<M,S>, b: mat<M,N,S> -> vec<N,S> | a: mat<M,K,S>, b: mat<K,N,S> -> mat<M,N,S> | "
     "a: quat<F>, b: quat<F> -> quat<F> | a: xform<F>, b: xform<F> -> xform<F>"},
    {"div",
     "a: S, b: S -> S | a: vec<N,S>, b: S -> vec<N,S> | a: S, b: vec<N,S> -> vec<N,S> | "
     "a: mat<M,N,S>, b: S -> mat<M,N,S> | a: S, b: mat<M,N,S> -> mat<M,N,S> | a: quat<F>, b: F -> quat<F> | "
     "a: F, b: quat<F> -> quat<F>"},
    {"_div_approx",
     "a: F, b: F -> F as approx_div | a: vec<N,F>, b: F -> vec<N,F> as approx_div | "
     "a: F, b: vec<N,F> -> vec<N,F> as approx_div | a: mat<M,N,F>, b: F -> mat<M,N,F> as approx_div | "
     "a: F, b: mat<M,N,F> -> mat<M,N,F> as approx_div | a: quat<F>, b: F -> quat<F> as approx_div | "
     "a: F, b: quat<F> -> quat<F> as approx_div"},
    {"floordiv", "a: S, b: S -> S"},
    {"mod", "a: S, b: S -> S | a: vec<N,S>, b: vec<N,S> -> vec<N,S>"},
    {"pow", "x: F, y: F -> F", {0.25, 4}},
    {"pos", "x: S -> S | x: vec<N,S> -> vec<N,S> | x: quat<F> -> quat<F> | x: mat<M,N,S> -> mat<M,N,S>"},
    {"neg", "x: S -> S | x: vec<N,S> -> vec<N,S> | x: quat<F> -> quat<F> | x: mat<M,N,S> -> mat<M,N,S>"},
    {"unot", "a: Z -> bool | a: array<any> -> bool"},
    {"bit_and", "a: T<I>, b: T -> T"},
    {"bit_or", "a: T<I>, b: T -> T"},
    {"bit_xor", "a: T<I>, b: T -> T"},
    {"lshift", "a: T<I>, b: T -> T"},
    {"rshift", "a: T<I>, b: T -> T"},
    {"invert", "a: T<I> -> T"},

    // Conversions
    {"_cast", "a: any, dtype: T -> T"},
    {"_int8", "a: B -> i8"},
    {"_uint8", "a: B -> u8"},
    {"_int16", "a: B -> i16"},
    {"_uint16", "a: B -> u16"},
    {"_int32", "a: B -> i32"},
    {"_uint32", "a: B -> u32"},
    {"_int64", "a: B -> i64"},
    {"_uint64", "a: B -> u64"},
    {"_float16", "a: B -> f16"},
    {"_float32", "a: B -> f32"},
    {"_float64", "a: B -> f64"},
    {"_int", "a: B -> i32"},
    {"_float", "a: B -> f32"},
    {"_bool", "a: B -> bool as ::bool"},

    // Scalar math
    {"min", "a: S, b: S -> S | a: vec<N,S>, b: vec<N,S> -> vec<N,S> | a: vec<N,S> -> S"},
    {"max", "a: S, b: S -> S | a: vec<N,S>, b: vec<N,S> -> vec<N,S> | a: vec<N,S> -> S"},
    {"clamp", "x: S, low: S, high: S -> S"},
    {"abs", "x: S -> S | x: vec<N,S> -> vec<N,S>"},
    {"sign", "x: S -> S | x: vec<N,S> -> vec<N,S>"},
    {"step", "x: S -> S"},
    {"nonzero", "x: S -> S"},
    {"copysign", "x: F, y: F -> F"},
    {"atan2", "y: F, x: F -> F"},
    {"sin", "x: F -> F", {-16, 16}},
    {"cos", "x: F -> F", {-16, 16}},
    {"tan", "x: F -> F", {-1.25, 1.25}},
    {"asin", "x: F -> F", {-0.9375, 0.9375}},
    {"acos", "x: F -> F", {-0.9375, 0.9375}},
    {"erfinv", "x: F -> F", {-0.9375, 0.9375}},
    {"erfcinv", "x: F -> F", {0.0625, 1.9375}},
    {"sinh", "x: F -> F", {-4, 4}},
    {"cosh", "x: F -> F", {-4, 4}},
    {"exp", "x: F -> F", {-20, 4}},
    {"sqrt", "x: F -> F", {0.0078125, 1e6}},
    {"cbrt", "x: F -> F", {0.0078125, 1e6}},
    {"log", "x: F -> F", {0.0078125, 1e6}},
    {"log2", "x: F -> F", {0.0078125, 1e6}},
    {"log10", "x: F -> F", {0.0078125, 1e6}},
    {"atan", "x: F -> F"},
    {"tanh", "x: F -> F"},
    {"erf", "x: F -> F"},
    {"erfc", "x: F -> F"},
    {"degrees", "x: F -> F"},
    {"radians", "x: F -> F"},
    {"round", "x: F -> F"},
    {"rint", "x: F -> F"},
    {"trunc", "x: F -> F"},
    {"floor", "x: F -> F"},
    {"ceil", "x: F -> F"},
    {"frac", "x: F -> F"},
    {"isfinite", "a: F -> bool | a: vec<N,F> -> bool | a: quat<F> -> bool | a: mat<M,N,F> -> bool"},
    {"isnan", "a: F -> bool | a: vec<N,F> -> bool | a: quat<F> -> bool | a: mat<M,N,F> -> bool"},
    {"isinf", "a: F -> bool | a: vec<N,F> -> bool | a: quat<F> -> bool | a: mat<M,N,F> -> bool"},
    {"lerp", "a: T<F>, b: T, t: F -> T"},
    {"bit_count", "x: I -> i32", {}, &LibraryRules::bit_count},
    {"value", "x: F -> F", {}, &LibraryRules::value},
    {"smoothstep", "a: F, b: F, x: F -> F"},

    // Vectors and matrices
    {"dot", "a: vec<N,S>, b: vec<N,S> -> S | a: quat<F>, b: quat<F> -> F"},
    {"ddot", "a: mat<M,N,S>, b: mat<M,N,S> -> S"},
    {"argmin", "a: vec<N,S> -> u32"},
    {"argmax", "a: vec<N,S> -> u32"},
    {"outer", "a: vec<M,S>, b: vec<N,S> -> mat<M,N,S>"},
    {"cross", "a: vec<3,S>, b: vec<3,S> -> vec<3,S>"},
    {"skew", "vec: vec<3,S> -> mat<3,3,S>"},
    {"length", "a: vec<N,F> -> F | a: quat<F> -> F"},
    {"length_sq", "a: vec<N,S> -> S | a: quat<F> -> F"},
    {"normalize", "a: vec<N,F> -> vec<N,F> | a: quat<F> -> quat<F>"},
    {"transpose", "a: mat<M,N,S> -> mat<N,M,S>"},
    {"inverse", "a: mat<2,2,F> -> mat<2,2,F> | a: mat<3,3,F> -> mat<3,3,F> | a: mat<4,4,F> -> mat<4,4,F>"},
    {"_inverse_approx",
     "a: mat<2,2,F> -> mat<2,2,F> as approx_inverse | a: mat<3,3,F> -> mat<3,3,F> as approx_inverse | "
     "a: mat<4,4,F> -> mat<4,4,F> as approx_inverse"},
    {"determinant", "a: mat<2,2,F> -> F | a: mat<3,3,F> -> F | a: mat<4,4,F> -> F"},
    {"trace", "a: mat<N,N,S> -> S"},
    {"diag", "vec: vec<N,S> -> mat<N,N,S>"},
    {"get_diag", "mat: mat<N,N,S> -> vec<N,S>"},
    {"cw_mul", "a: vec<N,S>, b: vec<N,S> -> vec<N,S> | a: mat<M,N,S>, b: mat<M,N,S> -> mat<M,N,S>"},
    {"cw_div", "a: vec<N,S>, b: vec<N,S> -> vec<N,S> | a: mat<M,N,S>, b: mat<M,N,S> -> mat<M,N,S>"},
    {"svd3",
     "A: mat<3,3,F> -> mat<3,3,F>, vec<3,F>, mat<3,3,F> | "
     "A: mat<3,3,F>, U: mat<3,3,F>, sigma: vec<3,F>, V: mat<3,3,F> -> void"},
    {"svd2",
     "A: mat<2,2,F> -> mat<2,2,F>, vec<2,F>, mat<2,2,F> | "
     "A: mat<2,2,F>, U: mat<2,2,F>, sigma: vec<2,F>, V: mat<2,2,F> -> void"},
    {"qr3", "A: mat<3,3,F> -> mat<3,3,F>, mat<3,3,F> | A: mat<3,3,F>, Q: mat<3,3,F>, R: mat<3,3,F> -> void"},
    {"eig3", "A: mat<3,3,F> -> mat<3,3,F>, vec<3,F> | A: mat<3,3,F>, Q: mat<3,3,F>, d: vec<3,F> -> void"},

    // Quaternions, transforms and spatial algebra
    {"quat_from_axis_angle", "axis: vec<3,F>, angle: F -> quat<F>"},
    {"quat_to_axis_angle", "quat: quat<F> -> vec<3,F>, F | quat: quat<F>, axis: vec<3,F>, angle: F -> void"},
    {"quat_from_matrix", "mat: mat<3,3,F> -> quat<F> | mat: mat<4,4,F> -> quat<F>"},
    {"quat_rpy", "roll: F, pitch: F, yaw: F -> quat<F>"},
    {"quat_inverse", "quat: quat<F> -> quat<F>"},
    {"quat_rotate", "quat: quat<F>, vec: vec<3,F> -> vec<3,F>"},
    {"quat_rotate_inv", "quat: quat<F>, vec: vec<3,F> -> vec<3,F>"},
    {"quat_slerp", "a: quat<F>, b: quat<F>, t: F -> quat<F>"},
    {"quat_to_matrix", "quat: quat<F> -> mat<3,3,F>"},
    {"transform_get_translation", "xform: xform<F> -> vec<3,F>"},
    {"transform_get_rotation", "xform: xform<F> -> quat<F>"},
    {"transform_set_translation", "xform: xform<F>, p: vec<3,F> -> void"},
    {"transform_set_rotation", "xform: xform<F>, q: quat<F> -> void"},
    {"transform_multiply", "a: xform<F>, b: xform<F> -> xform<F>"},
    {"transform_inverse", "xform: xform<F> -> xform<F>"},
    {"transform_point", "xform: xform<F>, point: vec<3,F> -> vec<3,F> | mat: mat<4,4,F>, point: vec<3,F> -> vec<3,F>"},
    {"transform_vector", "xform: xform<F>, vec: vec<3,F> -> vec<3,F> | mat: mat<4,4,F>, vec: vec<3,F> -> vec<3,F>"},
    {"_spatial_adjoint", "r: mat<3,3,F>, s: mat<3,3,F> -> mat<6,6,F>"},
    {"spatial_dot", "a: vec<6,F>, b: vec<6,F> -> F"},
    {"spatial_cross", "a: vec<6,F>, b: vec<6,F> -> vec<6,F>"},
    {"spatial_cross_dual", "a: vec<6,F>, b: vec<6,F> -> vec<6,F>"},
    {"spatial_top", "svec: vec<6,F> -> vec<3,F>"},
    {"spatial_bottom", "svec: vec<6,F> -> vec<3,F>"},

    // Arrays and atomics
    {"atomic_add", kAtomicSum},
    {"atomic_sub", kAtomicSum},
    {"atomic_min", kAtomicWide},
    {"atomic_max", kAtomicWide},
    {"atomic_exch", kAtomicWide},
    {"atomic_and", kAtomicBits},
    {"atomic_or", kAtomicBits},
    {"atomic_xor", kAtomicBits},
    {"atomic_cas",
     "arr: indexable<1,T<W>>, i: index, compare: T, value: T -> T | "
     "arr: indexable<2,T<W>>, i: index, j: index, compare: T, value: T -> T | "
     "arr: indexable<3,T<W>>, i: index, j: index, k: index, compare: T, value: T -> T | "
     "arr: indexable<4,T<W>>, i: index, j: index, k: index, l: index, compare: T, value: T -> T"},
    {"array_store",
     "arr: indexable<1,T>, i: index, value: T -> void | "
     "arr: indexable<2,T>, i: index, j: index, value: T -> void | "
     "arr: indexable<3,T>, i: index, j: index, k: index, value: T -> void | "
     "arr: indexable<4,T>, i: index, j: index, k: index, l: index, value: T -> void"},
    {"lower_bound", "arr: array<S>, value: S -> i32 | arr: array<S>, arr_begin: i32, arr_end: i32, value: S -> i32"},

    // Control
    {"_tid",
     "-> i32 as ::builtin_tid1d | -> i32, i32 as ::builtin_tid2d | -> i32, i32, i32 as ::builtin_tid3d | "
     "-> i32, i32, i32, i32 as ::builtin_tid4d"},
    {"block_dim", "-> i32 as ::builtin_block_dim"},
    {"_range", "end: i32 -> range | start: i32, end: i32 -> range | start: i32, end: i32, step: i32 -> range"},
    {"_reversed", "range: range -> range as iter_reverse"},
    {"_iter_next",
     "range: range -> i32 | query: HashGridQuery -> i32 | query: grid_half -> i32 | "
     "query: grid_double -> i32 | query: MeshQuery -> i32"},
    {"where",
     "cond: Z, value_if_true: T, value_if_false: T -> T | "
     "arr: array<any>, value_if_true: T, value_if_false: T -> T"},
    {"_assign", "dest: any, src: any -> void"},
    {"_len", "a: array<any> -> i32"},
    {"_print", "value: any -> void"},
    {"expect_eq", "a: T<B>, b: T -> void"},
    {"_expect_neq", "a: T<B>, b: T -> void"},
    {"expect_near",
     "a: F, b: F, tolerance: F=1e-06 -> void | a: vec<N,F>, b: vec<N,F>, tolerance: F=1e-06 -> void | "
     "a: f64, b: f64, tolerance: f32=1e-06 -> void | a: quat<F>, b: quat<F>, tolerance: F=1e-06 -> void | "
     "a: mat<M,N,F>, b: mat<M,N,F>, tolerance: F=1e-06 -> void"},

    // Random numbers and noise
    {"rand_init", "seed: i32 -> u32 | seed: i32, offset: i32 -> u32"},
    {"randi", "state: u32 -> i32 | state: u32, low: i32, high: i32 -> i32"},
    {"randu", "state: u32 -> u32 | state: u32, low: u32, high: u32 -> u32"},
    {"randf", "state: u32 -> f32 | state: u32, low: f32, high: f32 -> f32"},
    {"randn", "state: u32 -> f32"},
    {"poisson", "state: u32, lam: f32 -> u32"},
    {"sample_cdf", "state: u32, cdf: array<f32> -> i32"},
    {"sample_triangle", "state: u32 -> vec<2,f32>"},
    {"sample_unit_ring", "state: u32 -> vec<2,f32>"},
    {"sample_unit_disk", "state: u32 -> vec<2,f32>"},
    {"sample_unit_square", "state: u32 -> vec<2,f32>"},
    {"sample_unit_sphere_surface", "state: u32 -> vec3"},
    {"sample_unit_sphere", "state: u32 -> vec3"},
    {"sample_unit_hemisphere_surface", "state: u32 -> vec3"},
    {"sample_unit_hemisphere", "state: u32 -> vec3"},
    {"sample_unit_cube", "state: u32 -> vec3"},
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
    {"_bvh_query_aabb", "id: u64, low: vec3, high: vec3, root: i32=-1 -> bvh_box"},
    {"_bvh_query_ray", "id: u64, start: vec3, dir: vec3, root: i32=-1 -> bvh_ray"},
    {"_bvh_query_capsule", "id: u64, start: vec3, dir: vec3, radius: f32, root: i32=-1 -> bvh_capsule"},
    {"_bvh_query_sphere", "id: u64, center: vec3, radius: f32, root: i32=-1 -> bvh_sphere"},
    {"_bvh_query_next",
     "query: bvh_box, index: i32, max_dist: f32=inf -> bool | "
     "query: bvh_ray, index: i32, max_dist: f32=inf -> bool as bvh_query_ray_next | "
     "query: bvh_capsule, index: i32, max_dist: f32=inf -> bool as bvh_query_capsule_next | "
     "query: bvh_sphere, index: i32, max_dist: f32=inf -> bool as bvh_query_sphere_next | "
     "query: BvhQuery, index: i32, max_dist: f32=inf -> bool as bvh_query_next_dynamic"},
    {"_bvh_get_group_root", "id: u64, group: i32 -> i32"},
    {"_mesh_get_group_root", "id: u64, group: i32 -> i32"},

    // Meshes
    {"_mesh_query_point",
     "id: u64, point: vec3, max_dist: f32, inside: f32, face: i32, bary_u: f32, bary_v: f32 -> bool | "
     "id: u64, point: vec3, max_dist: f32 -> MeshQueryPoint"},
    {"_mesh_query_point_sign_parity",
     "id: u64, point: vec3, max_dist: f32, inside: f32, face: i32, bary_u: f32, bary_v: f32, n_sample: i32=1, "
     "perturbation_scale: f32=0.1 -> bool | "
     "id: u64, point: vec3, max_dist: f32, n_sample: i32=1, perturbation_scale: f32=0.1 -> MeshQueryPoint"},
    {"_mesh_query_point_no_sign",
     "id: u64, point: vec3, max_dist: f32, face: i32, bary_u: f32, bary_v: f32 -> bool | "
     "id: u64, point: vec3, max_dist: f32 -> MeshQueryPoint"},
    {"_mesh_query_furthest_point_no_sign",
     "id: u64, point: vec3, min_dist: f32, face: i32, bary_u: f32, bary_v: f32 -> bool | "
     "id: u64, point: vec3, min_dist: f32 -> MeshQueryPoint"},
    {"_mesh_query_point_sign_normal",
     "id: u64, point: vec3, max_dist: f32, inside: f32, face: i32, bary_u: f32, bary_v: f32, epsilon: f32=0.001 -> "
     "bool | "
     "id: u64, point: vec3, max_dist: f32, epsilon: f32=0.001 -> MeshQueryPoint"},
    {"_mesh_query_point_sign_winding_number",
     "id: u64, point: vec3, max_dist: f32, inside: f32, face: i32, bary_u: f32, bary_v: f32, accuracy: f32=2.0, "
     "threshold: f32=0.5 -> bool | "
     "id: u64, point: vec3, max_dist: f32, accuracy: f32=2.0, threshold: f32=0.5 -> MeshQueryPoint"},
    {"_mesh_query_ray",
     "id: u64, start: vec3, dir: vec3, max_t: f32, t: f32, bary_u: f32, bary_v: f32, sign: f32, normal: vec3, face: "
     "i32, root: i32=-1 -> bool | "
     "id: u64, start: vec3, dir: vec3, max_t: f32, root: i32=-1 -> MeshQueryRay"},
    {"_mesh_query_ray_anyhit", "id: u64, start: vec3, dir: vec3, max_t: f32, root: i32=-1 -> bool"},
    {"_mesh_query_ray_count_intersections", "id: u64, start: vec3, dir: vec3, root: i32=-1 -> i32"},
    {"_mesh_query_aabb", "id: u64, low: vec3, high: vec3 -> MeshQueryAABB"},
    {"_mesh_query_sphere", "id: u64, center: vec3, radius: f32 -> mesh_sphere"},
    {"_mesh_query_next", kMeshQueryNext},
    {"_mesh_query_aabb_next", kMeshQueryNext},
    {"_mesh_eval_position", "id: u64, face: i32, bary_u: f32, bary_v: f32 -> vec3"},
    {"_mesh_eval_velocity", "id: u64, face: i32, bary_u: f32, bary_v: f32 -> vec3"},
    {"_mesh_eval_face_normal", "id: u64, face: i32 -> vec3"},
    {"_mesh_get", "id: u64 -> Mesh"},
    {"_mesh_get_bvh", "id: u64 -> u64"},
    {"_mesh_get_point", "id: u64, index: i32 -> vec3"},
    {"_mesh_get_velocity", "id: u64, index: i32 -> vec3"},
    {"_mesh_get_index", "id: u64, index: i32 -> i32"},
    {"_intersect_tri_tri",
     "v0: vec3, v1: vec3, v2: vec3, u0: vec3, u1: vec3, u2: vec3 -> i32 | "
     "v0: vec<3,f64>, v1: vec<3,f64>, v2: vec<3,f64>, u0: vec<3,f64>, u1: vec<3,f64>, u2: vec<3,f64> -> i32"},
    {"_closest_point_edge_edge", "p1: vec3, q1: vec3, p2: vec3, q2: vec3, epsilon: f32 -> vec3"},

    // Hash grids
    {"_hash_grid_query",
     "id: u64, point: vec<3,f32>, max_dist: f32 -> HashGridQuery | "
     "id: u64, point: vec<3,f32>, max_dist: f32, group: i32 -> HashGridQuery | "
     "id: u64, point: vec<3,f16>, max_dist: f16 -> grid_half | "
     "id: u64, point: vec<3,f16>, max_dist: f16, group: i32 -> grid_half | "
     "id: u64, point: vec<3,f64>, max_dist: f64 -> grid_double | "
     "id: u64, point: vec<3,f64>, max_dist: f64, group: i32 -> grid_double"},
    {"_hash_grid_query_next",
     "query: HashGridQuery, index: i32 -> bool | query: grid_half, index: i32 -> bool | "
     "query: grid_double, index: i32 -> bool"},
    {"_hash_grid_point_id", "id: u64, index: i32 -> i32"},

    // Volumes and textures
    {"_texture_sample",
     "tex: Texture1D, u: f32, dtype: texel, lod: f32=-1.0 -> T | "
     "tex: Texture2D, uv: vec<2,f32>, dtype: texel, lod: f32=-1.0 -> T | "
     "tex: Texture2D, u: f32, v: f32, dtype: texel, lod: f32=-1.0 -> T | "
     "tex: Texture3D, uvw: vec3, dtype: texel, lod: f32=-1.0 -> T | "
     "tex: Texture3D, u: f32, v: f32, w: f32, dtype: texel, lod: f32=-1.0 -> T"},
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
     "id: u64, i: i32, j: i32, k: i32, dtype: vec<4,G> -> vec<4,G>"},
    {"volume_sample_f", "id: u64, uvw: vec3, sampling_mode: i32 -> f32"},
    {"volume_lookup_f", "id: u64, i: i32, j: i32, k: i32 -> f32"},
    {"_volume_store_f", "id: u64, i: i32, j: i32, k: i32, value: f32 -> void"},
    {"volume_sample_v", "id: u64, uvw: vec3, sampling_mode: i32 -> vec3"},
    {"volume_lookup_v", "id: u64, i: i32, j: i32, k: i32 -> vec3"},
    {"_volume_store_v", "id: u64, i: i32, j: i32, k: i32, value: vec3 -> void"},
    {"volume_sample_i", "id: u64, uvw: vec3 -> i32"},
    {"volume_lookup_i", "id: u64, i: i32, j: i32, k: i32 -> i32"},
    {"_volume_store_i", "id: u64, i: i32, j: i32, k: i32, value: i32 -> void"},
    {"volume_sample_grad_f", "id: u64, uvw: vec3, sampling_mode: i32, grad: vec3 -> f32"},
    {"_volume_store",
     "id: u64, i: i32, j: i32, k: i32, value: V -> void | "
     "id: u64, i: i32, j: i32, k: i32, value: vec<3,G> -> void | "
     "id: u64, i: i32, j: i32, k: i32, value: vec<4,G> -> void"},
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
    {"volume_lookup_index", "id: u64, i: i32, j: i32, k: i32 -> i32"},
    {"volume_voxel_count", "id: u64 -> i32"},
    {"volume_index_to_world", "id: u64, uvw: vec3 -> vec3 | id: u64, uvw: vec<3,f64> -> vec<3,f64>"},
    {"volume_index_to_world_dir", "id: u64, uvw: vec3 -> vec3 | id: u64, uvw: vec<3,f64> -> vec<3,f64>"},
    {"volume_world_to_index", "id: u64, xyz: vec3 -> vec3 | id: u64, xyz: vec<3,f64> -> vec<3,f64>"},
    {"volume_world_to_index_dir", "id: u64, xyz: vec3 -> vec3 | id: u64, xyz: vec<3,f64> -> vec<3,f64>"},

    // Queries that a block runs together
    {"_tile_bvh_query_aabb", "id: u64, low: vec3, high: vec3 -> BvhQueryTiled"},
    {"_bvh_query_aabb_tiled", "id: u64, low: vec3, high: vec3 -> BvhQueryTiled as tile_bvh_query_aabb"},
    {"_tile_bvh_query_ray", "id: u64, start: vec3, dir: vec3 -> BvhQueryTiled"},
    {"_bvh_query_ray_tiled", "id: u64, start: vec3, dir: vec3 -> BvhQueryTiled as tile_bvh_query_ray"},
    {"_tile_mesh_query_aabb", "id: u64, low: vec3, high: vec3 -> MeshQueryAABBTiled"},
    {"_mesh_query_aabb_tiled", "id: u64, low: vec3, high: vec3 -> MeshQueryAABBTiled as tile_mesh_query_aabb"},
    {"_tile_query_valid", "query: BvhQueryTiled -> bool | query: MeshQueryAABBTiled -> bool"},

    // Builtins that take types or any number of arguments; extractor/lower has a rule for each.
    {"_vector", ""},
    {"_matrix", ""},
    {"_quaternion", ""},
    {"_transformation", ""},
    {"_spatial_vector", ""},
    {"_matrix_from_cols", ""},
    {"_matrix_from_rows", ""},
    {"_identity", ""},
    {"quat_identity", ""},
    {"transform_identity", ""},
    {"printf", ""},
    {"_array", ""},
    {"_zeros", ""},
    {"_empty", "", {}, &LibraryRules::empty},

    // Tiles, whose types depend on the values of constants; extractor/lower has a rule for each.
    {"_tile", ""},
    {"_untile", ""},
    {"_tile_zeros", ""},
    {"_tile_ones", ""},
    {"_tile_empty", ""},
    {"_tile_full", ""},
    {"_tile_from_thread", ""},
    {"_tile_randi", ""},
    {"_tile_randf", ""},
    {"_tile_arange", ""},
    {"_tile_load", ""},
    {"_tile_load_indexed", ""},
    {"_tile_store", ""},
    {"_tile_store_indexed", ""},
    {"_tile_atomic_add", ""},
    {"_tile_atomic_add_indexed", ""},
    {"_tile_view", ""},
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
    {"_tile_min", ""},
    {"_tile_max", ""},
    {"_tile_argmin", ""},
    {"_tile_argmax", ""},
    {"_tile_reduce", ""},
    {"_tile_dot", ""},
    {"_tile_axpy", ""},
    {"_tile_sort", ""},
    {"_tile_scan_inclusive", ""},
    {"_tile_scan_exclusive", ""},
    {"_tile_scan_max_inclusive", ""},
    {"_tile_scan_min_inclusive", ""},
    {"_tile_map", ""},
    {"_tile_matmul", ""},
    {"_tile_fft", ""},
    {"_tile_ifft", ""},
    {"_tile_diag_add", ""},
    {"_tile_cholesky", ""},
    {"_tile_cholesky_inplace", ""},
    {"_tile_cholesky_solve", ""},
    {"_tile_cholesky_solve_inplace", ""},
    {"_tile_lower_solve", ""},
    {"_tile_lower_solve_inplace", ""},
    {"_tile_upper_solve", ""},
    {"_tile_upper_solve_inplace", ""},
    {"_tile_lu", "", {}, &LibraryRules::tile_factorizations},
    {"_tile_ldlt", "", {}, &LibraryRules::tile_factorizations},
    {"_tile_bvh_query_next", ""},
    {"_bvh_query_next_tiled", ""},
    {"_tile_mesh_query_aabb_next", ""},
    {"_mesh_query_aabb_next_tiled", ""},
};

}  // namespace

std::span<const BuiltinRow> builtin_rows() { return kRows; }

}  // namespace kgen
