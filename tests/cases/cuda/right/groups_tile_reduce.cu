//: a, b, r = floats(1000), floats(1000), zeros(1)
//: solve(a, b, r, 1000)
//: expect(r, a @ b, 1e-4)
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
namespace cg = cooperative_groups;

__global__ void dot(const float* a, const float* b, float* r, int n) {
  cg::thread_block_tile<32> warp = cg::tiled_partition<32>(cg::this_thread_block());
  float v = 0;
  for (auto i = cg::this_grid().thread_rank(); i < n; i += cg::this_grid().size()) v += a[i] * b[i];
  v = cg::reduce(warp, v, cg::plus<float>());
  if (warp.thread_rank() == 0) atomicAdd(r, v);
}
extern "C" void solve(const float* a, const float* b, float* r, int n) { dot<<<3, 64>>>(a, b, r, n); }
