// Small kernels in the shape of Warp's text, written out so that these tests do not depend on kgen's front end.
#pragma once

#include <fmt/core.h>

#include <string>
#include <vector>

#include "extractor/compile/compiler.h"

namespace kgen {

// For the version of Warp whose shape these kernels have.
inline Compiler compiler_with(CompileOptions options) {
  options.dialect = &oldest_dialect();
  return Compiler(options);
}

// The kernel `step`, for both devices. The body sees the float array x and the thread's index i.
inline CompileRequest kernel_with(const std::string& body, const std::string& support = "") {
  return {"step",
          {support + "\nstruct wp_args_step {\n    wp::array_t<wp::float32> x;\n};",
           fmt::format("void step_cpu_kernel_forward(\n"
                       "    wp::launch_bounds_t<1> dim, size_t task_index, wp_args_step *_wp_args)\n{{\n"
                       "    wp::array_t<wp::float32> x = _wp_args->x;\n    int i = builtin_tid1d();\n    {}\n}}",
                       body)},
          {support, fmt::format("extern \"C\" __global__ void step_cuda_kernel_forward(\n"
                                "    wp::launch_bounds_t<1> dim, wp::array_t<wp::float32> x)\n{{\n"
                                "    size_t _idx = blockDim.x * blockIdx.x + threadIdx.x;\n"
                                "    int i = builtin_tid1d();\n    {}\n}}",
                                body)}};
}

inline CompileRequest storing(const std::string& value, const std::string& support = "") {
  return kernel_with("wp::array_store(x, i, wp::float32(" + value + "));", support);
}

// In Warp's own style, with a variable for each value. `between` stands after the declarations.
inline CompileRequest multiplying(const std::string& left, const std::string& right, const std::string& between = "") {
  return kernel_with(
      fmt::format("{0}* var_0; {0} var_1; {0} var_2; const {1} var_3 = 3;\n"
                  "var_0 = reinterpret_cast<{0}*>(x.data); var_1 = wp::load(var_0);\n"
                  "{{ {2} var_2 = wp::mul(var_1, var_3); }} wp::store(var_0, var_2);",
                  left, right, between));
}

// They share the names of the kernel, a struct and a helper, and give each another meaning.
inline std::vector<CompileRequest> lookalike_kernels() {
  const auto with_struct = [](const std::string& fields, const std::string& result) {
    return storing("pick_0(wp::load(reinterpret_cast<Body_1*>(wp::address(x, i))))",
                   fmt::format("struct Body_1 {{ {} }};\n"
                               "CUDA_CALLABLE Body_1 add(const Body_1& a, const Body_1&) {{ return a; }}\n"
                               "static CUDA_CALLABLE float pick_0(Body_1 b) {{ return {}; }}",
                               fields, result));
  };
  return {
      with_struct("wp::vec_t<3, float> v; float m;", "wp::length(b.v) * b.m"),
      with_struct("float m; wp::vec_t<2, float> v;", "wp::dot(b.v, b.v) + b.m"),
      with_struct("wp::mat_t<4, 4, float> m;", "wp::determinant(wp::inverse(b.m))"),
      with_struct("wp::quat_t<float> q; wp::vec_t<3, float> v;", "wp::quat_rotate(b.q, b.v)[1]"),
      storing("pick_0(i)", "static CUDA_CALLABLE float pick_0(int k) { return wp::sin(wp::float(k)); }"),
      kernel_with(R"(printf("first %d\n", i); printf("second %d\n", i);)"),
      kernel_with(R"(printf("second %d\n", i); wp::print(wp::vec_t<2, float>(1.0f, 2.0f));)"),
      kernel_with("for (int k = 0; k < x.shape[0]; ++k) wp::atomic_add(x, k, wp::noise(7u, wp::float(k)));"),
      kernel_with("auto twice = [](float v) { return v + v; }; x.data[i] = twice(x.data[0]);"),
      kernel_with("auto half = [](float v) { return v / 2; }; x.data[i] = half(x.data[0]);"),
      kernel_with("static const float table[] = {1, 2, 3}; x.data[i] = table[i % 3];"),
      kernel_with("static const float table[] = {4, 5, 6, 7}; x.data[i] = table[i % 4];"),
      multiplying("wp::float32", "wp::float32"),
      multiplying("wp::int32", "wp::int32"),
      multiplying("wp::vec_t<3, wp::float32>", "wp::float32"),
      multiplying("wp::vec_t<2, wp::float32>", "wp::float32"),
      storing("wp::float16(x.data[0]) * wp::float16(3.0f)"),
  };
}

inline Compiled compile_one(const Compiler& compiler, const CompileRequest& request) {
  return compiler.compile({&request, 1}).front();
}

}  // namespace kgen
