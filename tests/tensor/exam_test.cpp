// Right answers in styles that kgen does not print must pass, and careless ones must fail.
#include "tensor/exam.h"

#include <gtest/gtest.h>

#include "tests/tensor/modules.h"

namespace kgen::tensor {
namespace {

struct Edit {
  std::string from;
  std::string to;
  std::string reason;  // Empty if the answer stays right.
};

void expect_verdicts(const std::string& module, const std::string& answer, const std::vector<Edit>& edits) {
  static cuda::Runner runner;
  const Exam exam(module, 0);
  for (const Edit& edit : edits) {
    std::string text = answer;
    ASSERT_NE(text.find(edit.from), std::string::npos) << edit.from;
    text.replace(text.find(edit.from), edit.from.size(), edit.to);
    const Rejection failure = exam.mark(text, runner).failure.value_or(Rejection());
    EXPECT_EQ(failure.reason, edit.reason) << edit.to << ": " << failure.detail;
  }
}

TEST(Exam, Softmax) {
  const std::string answer = R"(
__global__ void rows(const float* x, float* y, int m, int n) {
  int r = blockIdx.x * 64 + threadIdx.x;
  if (r >= m) return;
  float top = -INFINITY, sum = 0;
  for (int c = 0; c < n; ++c) top = fmaxf(top, x[r * n + c]);
  for (int c = n - 1; c >= 0; --c) sum += __expf(x[r * n + c] - top);
  for (int c = 0; c < n; ++c) y[r * n + c] = expf(x[r * n + c] - top) * (1 / sum);
}
extern "C" void solve(const float* x, float* y, int m, int n) { rows<<<(m + 63) / 64, 64>>>(x, y, m, n); })";
  expect_verdicts(module_of({"x: float32[m, n]"}, {"return x.softmax(dim=1)"}), answer,
                  {{"", "", ""},
                   {"expf(x[r * n + c] - top) * (1 / sum)", "expf(x[r * n + c] - top - logf(sum))", ""},
                   {"fmaxf(top, x[r * n + c])", "0", "wrong_output"},
                   {"top = -INFINITY", "top = 0", "wrong_output"},
                   {"c = n - 1;", "c = min(n, 1024) - 1;", "wrong_output"},
                   {"(m + 63) / 64", "1", "wrong_output"},
                   {"y[r * n + c] =", "y[r * n + c] +=", "wrong_output"},
                   {"if (r >= m) return;", "", "out_of_bounds"},
                   {"y[r * n + c] =", "((float*)x)[r * n + c] = y[r * n + c] =", "wrong_output"}});
}

TEST(Exam, LayerNorm) {
  const std::string answer = R"(
__global__ void rows(const float* x, float* y, int n) {
  x += blockIdx.x * n;
  float sum = 0, squares = 0;
  for (int c = 0; c < n; ++c) sum += x[c], squares += x[c] * x[c];
  float mean = sum / n, variance = fmaxf(squares / n - mean * mean, 0.f);
  for (int c = 0; c < n; ++c) y[blockIdx.x * n + c] = (x[c] - mean) / sqrtf(variance + 1e-5f);
}
extern "C" void solve(const float* x, float* y, int m, int n) { rows<<<m, 1>>>(x, y, n); })";
  expect_verdicts(module_of({"x: float32[m, n]"}, {"return F.layer_norm(x, x.shape[-1:])"}), answer,
                  {{"float sum", "double sum", ""},
                   {"", "", ""},
                   {"1e-5f", "1e-6f", "wrong_output"},
                   {"sqrtf(variance + 1e-5f)", "(sqrtf(variance) + 1e-5f)", "wrong_output"},
                   {"variance +", "variance * n / max(n - 1, 1) +", "wrong_output"}});
}

TEST(Exam, TiesAndWideIntegers) {
  const std::string answer = R"(
__global__ void rows(const long long* x, long long* y, int n) {
  int best = 0;
  for (int c = 1; c < n; ++c) {
    long long value = x[blockIdx.x * n + c];
    if (value > x[blockIdx.x * n + best]) best = c;
  }
  y[blockIdx.x] = best;
}
extern "C" void solve(const long long* x, long long* y, int m, int n) { rows<<<m, 1>>>(x, y, n); })";
  expect_verdicts(
      module_of({"x: int64[m, n]"}, {"return x.argmax(dim=1)"}), answer,
      {{"", "", ""}, {"value >", "value >=", "wrong_output"}, {"long long value", "int value", "wrong_output"}});
}

TEST(Exam, Sum) {
  const std::string answer = R"(
#include <vector>
__global__ void add(const float* x, float* total, int n) {
  int i = blockIdx.x * 128 + threadIdx.x;
  if (i < n) atomicAdd(total, x[i] * x[i] / n);
}
extern "C" void solve(const float* x, float* total, int n) {
  cudaMemset(total, 0, 4);
  add<<<(n + 127) / 128, 128>>>(x, total, n);
})";
  const std::string on_host = R"(add<<<1, 1>>>(x, total, 0);
  std::vector<float> copy(n);
  cudaMemcpy(copy.data(), x, 4 * n, cudaMemcpyDeviceToHost);
  float sum = 0;
  for (float value : copy) sum += value * value / n;
  cudaMemcpy(total, &sum, 4, cudaMemcpyHostToDevice);)";
  expect_verdicts(module_of({"x: float32[n]"}, {"return (x ** 2).mean()"}), answer,
                  {{"", "", ""},
                   {"cudaMemset(total, 0, 4);", "", "wrong_output"},
                   {"atomicAdd(total, x[i] * x[i] / n)", "*total += x[i] * x[i] / n", "race"},
                   {"add<<<(n + 127) / 128, 128>>>(x, total, n);", on_host, "computes_on_host"}});
}

}  // namespace
}  // namespace kgen::tensor
