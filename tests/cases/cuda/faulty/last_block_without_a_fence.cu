//: solve(floats(8), junk(8), junk(1))
__device__ unsigned done;
__global__ void sum(const float* x, float* partial, float* total) {
  partial[blockIdx.x] = 2 * x[blockIdx.x];  // other
  if (atomicAdd(&done, 1) != gridDim.x - 1) return;
  float v = 0;
  for (int b = 0; b < gridDim.x; ++b) v += partial[b];  // fault: race
  *total = v;
}
extern "C" void solve(const float* x, float* partial, float* total) { sum<<<8, 1>>>(x, partial, total); }
