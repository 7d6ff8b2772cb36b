//: x, y = floats(10, 12, 14), junk(5, 6, 7)
//: solve(x, y, 10, 12, 14)
//: expect(y, x.reshape(5, 2, 6, 2, 7, 2).max((1, 3, 5)))
#include <cuda_runtime.h>
#include <math_constants.h>

struct Volume {
  const float* data;
  int3 size;
  __device__ float operator()(int z, int y, int x) const { return data[(z * size.y + y) * size.x + x]; }
};

__global__ void pool(Volume in, float* out) {
  uint3 p = make_uint3(blockIdx.x * 4 + threadIdx.x, blockIdx.y * 4 + threadIdx.y, blockIdx.z * 2 + threadIdx.z);
  if (p.x >= in.size.x / 2 || p.y >= in.size.y / 2 || p.z >= in.size.z / 2) return;
  float best = -CUDART_INF_F;
  for (int k = 0; k < 8; ++k) best = fmaxf(best, in(2 * p.z + (k >> 2), 2 * p.y + (k >> 1 & 1), 2 * p.x + (k & 1)));
  out[(p.z * (in.size.y / 2) + p.y) * (in.size.x / 2) + p.x] = best;
}

extern "C" void solve(const float* x, float* y, int D, int H, int W) {
  pool<<<dim3((W + 7) / 8, (H + 7) / 8, (D + 3) / 4), dim3(4, 4, 2)>>>(Volume{x, make_int3(W, H, D)}, y);
}
