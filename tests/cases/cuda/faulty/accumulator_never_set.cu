//: solve(floats(32, 4), junk(32), 4)
__global__ void rows(const float* x, float* y, int k) {
  float sum;  // fault: uninitialized
  for (int j = 0; j < k; ++j) sum += x[threadIdx.x * k + j];  // fault: uninitialized
  y[threadIdx.x] = sum;  // fault: uninitialized
}
extern "C" void solve(const float* x, float* y, int k) { rows<<<1, 32>>>(x, y, k); }
