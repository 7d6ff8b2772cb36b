//: solve(floats(128), junk(1))
__global__ void sum(const float* x, float* total) {
  __shared__ float s[128];
  int t = threadIdx.x;
  s[t] = x[t];
  __syncthreads();
  for (int half = 64; half > 0; half /= 2) {
    if (t < half) {
      s[t] += s[t + half];
      __syncthreads();  // fault: barrier_divergence
    }
  }
  __syncthreads();  // fault: barrier_divergence
  if (t == 0) *total = s[0];
}
extern "C" void solve(const float* x, float* total) { sum<<<1, 128>>>(x, total); }
