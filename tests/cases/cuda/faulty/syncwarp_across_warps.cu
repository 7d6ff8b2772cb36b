//: solve(floats(64), junk(64))
__global__ void swap_warps(const float* x, float* y) {
  __shared__ float s[64];
  s[threadIdx.x] = x[threadIdx.x];  // other
  __syncwarp();
  y[threadIdx.x] = s[threadIdx.x ^ 32];  // fault: race
}
extern "C" void solve(const float* x, float* y) { swap_warps<<<1, 64>>>(x, y); }
