//: solve(floats(100), 100)
__global__ void copy(const float* x, float* y) {
  y[threadIdx.x] = x[threadIdx.x];  // fault: out_of_bounds
}
extern "C" void solve(const float* x, int n) {
  float* scratch;
  cudaMalloc(&scratch, n);
  copy<<<1, n>>>(x, scratch);
  cudaFree(scratch);
}
