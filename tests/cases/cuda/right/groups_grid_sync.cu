//: x = floats(256)
//: solve(x, 256)
//: expect(x, x[::-1])
#include <cooperative_groups.h>

__global__ void flip(float* x, int n) {
  auto grid = cooperative_groups::this_grid();
  float v = x[n - 1 - grid.thread_rank()];
  grid.sync();
  x[grid.thread_rank()] = v;
}

extern "C" void solve(float* x, int n) {
  void* arguments[] = {&x, &n};
  cudaLaunchCooperativeKernel((void*)flip, n / 64, 64, arguments);
}
