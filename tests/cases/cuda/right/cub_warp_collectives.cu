//: x, y, total = floats(2, 32), junk(2, 32), junk(2)
//: solve(x, y, total)
//: expect(y, x.cumsum(1))
//: expect(total, x.sum(1))
#include <cub/warp/warp_reduce.cuh>
#include <cub/warp/warp_scan.cuh>

__global__ void warps(const float* x, float* y, float* total) {
  __shared__ cub::WarpReduce<float>::TempStorage reduce[2];
  __shared__ cub::WarpScan<float>::TempStorage scan[2];
  int t = threadIdx.x, w = t / 32;
  float sum = cub::WarpReduce<float>(reduce[w]).Sum(x[t]);
  if (t % 32 == 0) total[w] = sum;
  cub::WarpScan<float>(scan[w]).InclusiveSum(x[t], y[t]);
}
extern "C" void solve(const float* x, float* y, float* total) { warps<<<1, 64>>>(x, y, total); }
