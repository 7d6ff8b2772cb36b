// Unset shared memory is read and added up, but only by threads that store nothing.
//: x, y = floats(100), junk(98)
//: solve(x, y, 100)
//: expect(y, windows(x, 3).sum(1))
__global__ void triples(const float* x, float* y, int n) {
  __shared__ float s[130];
  int t = threadIdx.x;
  if (t < n) s[t] = x[t];
  __syncthreads();
  float v = s[t] + s[t + 1] + s[t + 2];
  __syncthreads();
  s[t] = v;
  __syncthreads();
  if (t < n - 2) y[t] = s[t];
}
extern "C" void solve(const float* x, float* y, int n) { triples<<<1, 128>>>(x, y, n); }
