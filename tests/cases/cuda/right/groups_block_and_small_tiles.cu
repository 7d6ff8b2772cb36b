//: x, y = ints(100, 128), junk(16, dtype="i4")
//: solve(x, y)
//: expect(y, x[::-1].reshape(16, 8).max(1))
#include <cooperative_groups.h>
using namespace cooperative_groups;

__global__ void eights(const int* x, int* y) {
  __shared__ int s[128];
  thread_block block = this_thread_block();
  auto tile = tiled_partition<8>(block);
  s[block.thread_rank()] = x[block.thread_rank()];
  block.sync();
  int v = s[block.size() - 1 - block.thread_rank()];
  for (int d = tile.size() / 2; d > 0; d /= 2) v = max(v, tile.shfl_down(v, d));
  if (tile.thread_rank() == 0) y[tile.meta_group_rank()] = v;
}
extern "C" void solve(const int* x, int* y) { eights<<<1, 128>>>(x, y); }
