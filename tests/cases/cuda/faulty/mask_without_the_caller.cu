//: solve(floats(32))
__global__ void spread(float* x) {
  float v = x[threadIdx.x];
  v = __shfl_sync(0x0000ffff, v, 0);  // fault: bad_shuffle_mask
  x[threadIdx.x] = v;
}
extern "C" void solve(float* x) { spread<<<1, 32>>>(x); }
