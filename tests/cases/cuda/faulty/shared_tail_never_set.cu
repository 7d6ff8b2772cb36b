//: solve(floats(50), junk(1), 50)
__global__ void sum(const float* x, float* total, int n) {
  __shared__ float s[64];
  int t = threadIdx.x;
  if (t < n) s[t] = x[t];
  for (int half = 32; half > 0; half /= 2) {
    __syncthreads();
    if (t < half) s[t] += s[t + half];  // fault: uninitialized
  }
  if (t == 0) *total = s[0];  // fault: uninitialized
}
extern "C" void solve(const float* x, float* total, int n) { sum<<<1, 64>>>(x, total, n); }
