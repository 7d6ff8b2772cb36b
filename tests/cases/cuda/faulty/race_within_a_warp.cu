//: solve(floats(32), junk(32))
__global__ void swap_pairs(const float* x, float* y) {
  __shared__ float s[32];
  s[threadIdx.x] = x[threadIdx.x];  // other
  y[threadIdx.x] = s[threadIdx.x ^ 1];  // fault: race
}
extern "C" void solve(const float* x, float* y) { swap_pairs<<<1, 32>>>(x, y); }
