//: x = np.float32([0.5, -2.25, 8])
//: solve(x, 3)
//: prints("before\nx[1] = -2.25, negative, 0x00ff, 1099511627776\nafter 3\n")
#include <assert.h>
#include <stdio.h>

__global__ void show(const float* x, int n) {
  assert(threadIdx.x < n);
  if (x[threadIdx.x] < 0) printf("x[%d] = %.2f, %s, 0x%04x, %lld\n", threadIdx.x, x[threadIdx.x], "negative", 255u, 1ll << 40);
}

extern "C" void solve(const float* x, int n) {
  puts("before");
  show<<<1, n>>>(x, n);
  cudaDeviceSynchronize();
  printf("after %d\n", n);
}
