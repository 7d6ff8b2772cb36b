//: solve(floats(128), junk(128))
__global__ void flip(const float* x, float* y) {
  __shared__ float s[128];
  s[threadIdx.x] = x[threadIdx.x];  // other
  y[threadIdx.x] = s[127 - threadIdx.x];  // fault: race
}
extern "C" void solve(const float* x, float* y) { flip<<<1, 128>>>(x, y); }
