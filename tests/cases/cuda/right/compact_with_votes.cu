//: x, y, count = floats(256), zeros(256), junk(1, dtype="i4")
//: solve(x, y, count)
//: expect(y, np.pad(x[x > 0], (0, (x <= 0).sum())))
//: expect(count, (x > 0).sum())
__global__ void compact(const float* x, float* y, int* count) {
  __shared__ int kept[8];
  int lane = threadIdx.x & 31, warp = threadIdx.x >> 5;
  bool keep = x[threadIdx.x] > 0;
  unsigned votes = __ballot_sync(0xffffffff, keep);
  if (lane == 0) kept[warp] = __popc(votes);
  int total = __syncthreads_count(keep), at = __popc(votes & ((1u << lane) - 1));
  for (int w = 0; w < warp; ++w) at += kept[w];
  if (keep) y[at] = x[threadIdx.x];
  if (threadIdx.x == 0) *count = total;
}
extern "C" void solve(const float* x, float* y, int* count) { compact<<<1, 256>>>(x, y, count); }
