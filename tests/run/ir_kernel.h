// Kernels written directly in LLVM IR, which can do what no Warp kernel could.
#pragma once

#include <string>

#include "extractor/run/runner.h"

namespace kgen::test {

// The kernel k(x: wp.array[float], y: wp.array[float]). The body has %i, %n, %x, %y, %xi = x[i] and %y_i = &y[i].
inline std::string ir_kernel(const std::string& body, const std::string& declarations = "") {
  return declarations + R"(
    define void @k_cpu_kernel_forward(ptr byval({[1 x i32], i64, i64}) %dim, i64 %i, ptr %args) {
    entry:
      %n32 = load i32, ptr %dim
      %n = sext i32 %n32 to i64
      %x = load ptr, ptr %args
      %y_member = getelementptr i8, ptr %args, i64 56
      %y = load ptr, ptr %y_member
      %x_i = getelementptr float, ptr %x, i64 %i
      %y_i = getelementptr float, ptr %y, i64 %i
      %xi = load float, ptr %x_i
    )" + body +
         "\nret void\n}";
}

inline const KernelSignature kTwoArrays{"k",
                                        {{"x", Type::array(Scalar::Float32)}, {"y", Type::array(Scalar::Float32)}}};
inline const std::string kDoubles = ir_kernel("%v = fmul float %xi, 2.0  store float %v, ptr %y_i");
inline const std::string kEndless = ir_kernel("br label %loop  loop: br label %loop  after:");

// Three positive numbers in x, and zeros in y.
inline Launch draw_two_arrays(RandomStream& random) {
  std::vector<double> x(3);
  for (double& value : x) value = random.between(1, 640) / 64.0;
  return {{3}, {{"x", {3}, x}, {"y", {3}, {0, 0, 0}}}};
}

inline RunOutcome run_two_arrays(Runner& runner, const std::string& llvm_ir) {
  return runner.make_examples(llvm_ir, kTwoArrays, draw_two_arrays, RandomStream(1, 2, "test"));
}

}  // namespace kgen::test
