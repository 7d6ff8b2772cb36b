//: solve(floats(32))
__global__ void fetch(float* x) {
  if (threadIdx.x < 16)
    x[threadIdx.x] = __shfl_down_sync(0x0000ffff, x[threadIdx.x], 8);  // fault: bad_shuffle_mask
}
extern "C" void solve(float* x) { fetch<<<1, 32>>>(x); }
