//: solve(floats(32, 9), junk(32), 9)
__global__ void pick(const float* x, float* y, int k) {
  float window[8];
  for (int j = 0; j < k; ++j)
    window[j] = x[threadIdx.x * k + j];  // fault: out_of_bounds
  y[threadIdx.x] = window[threadIdx.x % 8];
}
extern "C" void solve(const float* x, float* y, int k) { pick<<<1, 32>>>(x, y, k); }
