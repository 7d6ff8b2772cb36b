//: solve(floats(33), junk(33, dtype="f8"))
__global__ void widen(const float* x, double* y) {
  extern __shared__ float s[];
  double* wide = (double*)(s + blockDim.x);
  wide[threadIdx.x] = x[threadIdx.x];  // fault: misaligned
  __syncthreads();
  y[threadIdx.x] = wide[32 - threadIdx.x];
}
extern "C" void solve(const float* x, double* y) { widen<<<1, 33, 33 * 12>>>(x, y); }
