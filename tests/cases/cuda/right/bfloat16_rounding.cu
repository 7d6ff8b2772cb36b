//: x, y = floats(100), junk(100)
//: solve(x, y, 100)
//: bf = lambda v: ((v.view("u4") + 0x7FFF + (v.view("u4") >> 16 & 1)) & 0xFFFF0000).view("f4")
//: expect(y, bf(bf(x) * bf(x)), 0)
#include <cuda_bf16.h>

__global__ void narrow(const float* x, __nv_bfloat16* h, int n) {
  if (threadIdx.x < n) h[threadIdx.x] = __float2bfloat16(x[threadIdx.x]);
}

__global__ void square(const __nv_bfloat16* h, float* y, int n) {
  if (threadIdx.x < n) y[threadIdx.x] = __bfloat162float(__hmul(h[threadIdx.x], h[threadIdx.x]));
}

extern "C" void solve(const float* x, float* y, int n) {
  __nv_bfloat16* h;
  cudaMalloc(&h, n * sizeof *h);
  narrow<<<1, 128>>>(x, h, n);
  square<<<1, 128>>>(h, y, n);
  cudaFree(h);
}
