//: x, y, total = ints(100, 2, 512), junk(2, 512, dtype="i4"), junk(2, dtype="i4")
//: solve(x, y, total)
//: expect(y, x.cumsum(1) - x)
//: expect(total, x.sum(1))
#include <cub/block/block_load.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>

__global__ void rows(const int* x, int* y, int* total) {
  using Load = cub::BlockLoad<int, 128, 4, cub::BLOCK_LOAD_TRANSPOSE>;
  using Reduce = cub::BlockReduce<int, 128>;
  using Scan = cub::BlockScan<int, 128>;
  __shared__ union { Load::TempStorage load; Reduce::TempStorage reduce; Scan::TempStorage scan; } temp;
  int items[4];
  Load(temp.load).Load(x + blockIdx.x * 512, items);
  __syncthreads();
  int sum = Reduce(temp.reduce).Sum(items);
  if (threadIdx.x == 0) total[blockIdx.x] = sum;
  __syncthreads();
  Scan(temp.scan).ExclusiveSum(items, items);
  for (int k = 0; k < 4; ++k) y[blockIdx.x * 512 + threadIdx.x * 4 + k] = items[k];
}
extern "C" void solve(const int* x, int* y, int* total) { rows<<<2, 128>>>(x, y, total); }
