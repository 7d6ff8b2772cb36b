//: solve(floats(256), junk(1))
__global__ void sum(const float* x, float* total) {
  __shared__ float s[256];
  int t = threadIdx.x;
  s[t] = x[t];
  __syncthreads();
  for (int half = 128; half > 0; half /= 2)
    if (t < half) s[t] += s[t + half];  // fault: race
  if (t == 0) *total = s[0];
}
extern "C" void solve(const float* x, float* total) { sum<<<1, 256>>>(x, total); }
