//: x, g, y = floats(5, 200), floats(200), junk(5, 200)
//: solve(x, g, y, 5, 200, 1e-5)
//: expect(y, (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-5) * g)
#include <cuda_runtime.h>

namespace {
__device__ inline float2 operator+(float2 a, float2 b) { return {a.x + b.x, a.y + b.y}; }

__global__ void norm_rows(const float* x, const float* gamma, float* y, int C, float eps) {
  __shared__ float2 warps[4];
  float2 s{0.f, 0.f};
  for (int c = threadIdx.x; c < C; c += 128) {
    float v = x[blockIdx.x * C + c];
    s = s + make_float2(v, v * v);
  }
  for (int o = 16; o; o >>= 1) s = s + float2{__shfl_down_sync(-1, s.x, o), __shfl_down_sync(-1, s.y, o)};
  if ((threadIdx.x & 31) == 0) warps[threadIdx.x >> 5] = s;
  __syncthreads();
  s = warps[0] + warps[1] + warps[2] + warps[3];
  const float mean = s.x / C, inv = rsqrtf(s.y / C - mean * mean + eps);
  for (int c = threadIdx.x; c < C; c += 128) y[blockIdx.x * C + c] = (x[blockIdx.x * C + c] - mean) * inv * gamma[c];
}
}  // namespace

extern "C" void solve(const float* x, const float* gamma, float* y, int rows, int C, float eps) {
  norm_rows<<<rows, 128>>>(x, gamma, y, C, eps);
}
