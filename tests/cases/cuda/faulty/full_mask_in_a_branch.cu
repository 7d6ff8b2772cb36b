//: solve(floats(32))
__global__ void half_warp(float* x) {
  float v = x[threadIdx.x];
  if (threadIdx.x < 16) v += __shfl_xor_sync(0xffffffff, v, 1);  // fault: bad_shuffle_mask
  __syncthreads();
  x[threadIdx.x] = v;
}
extern "C" void solve(float* x) { half_warp<<<1, 32>>>(x); }
