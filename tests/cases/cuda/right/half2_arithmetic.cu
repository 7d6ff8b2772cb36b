//: a, b, c, total = floats(256, dtype="f2"), floats(256, dtype="f2"), junk(256, dtype="f2"), zeros(2, dtype="f2")
//: solve(a, b, c, total, 256)
//: expect(c, (a.astype("f4") * b + 2) * (a - b), 3e-3)
//: expect(total, [(a[::2] > b[::2]).sum(), 0])
#include <cuda_fp16.h>

__global__ void pairs(const __half2* a, const __half2* b, __half2* c, __half* total) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  c[i] = __hmul2(__hfma2(a[i], b[i], __float2half2_rn(2.0f)), a[i] - b[i]);
  if (__hgt(__low2half(a[i]), b[i].x)) atomicAdd(total, __half(1.0f));
}

extern "C" void solve(const __half* a, const __half* b, __half* c, __half* total, int n) {
  pairs<<<n / 64, 32>>>((const __half2*)a, (const __half2*)b, (__half2*)c, total);
}
