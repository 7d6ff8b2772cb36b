//: solve(floats(4, 64), junk(64))
__global__ void mirrored_sum(const float* x, float* y) {
  __shared__ float s[64];
  float acc = 0;
  for (int tile = 0; tile < 4; ++tile) {
    s[threadIdx.x] = x[tile * 64 + threadIdx.x];  // fault: race
    __syncthreads();
    acc += s[63 - threadIdx.x];  // other
  }
  y[threadIdx.x] = acc;
}
extern "C" void solve(const float* x, float* y) { mirrored_sum<<<1, 64>>>(x, y); }
