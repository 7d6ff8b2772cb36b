//: solve(floats(32), junk(32))
__global__ void save(const float* x, float* t) { t[threadIdx.x] = x[threadIdx.x]; }
__global__ void restore(const float* t, float* y) {
  y[threadIdx.x] = t[threadIdx.x];  // fault: use_after_free
}
extern "C" void solve(const float* x, float* y) {
  float* t;
  cudaMalloc(&t, 128);
  save<<<1, 32>>>(x, t);
  cudaFree(t);
  restore<<<1, 32>>>(t, y);
}
