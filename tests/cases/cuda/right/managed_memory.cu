//: x, y = floats(64), junk(64)
//: solve(x, y)
//: expect(y, x / np.abs(x).sum())
__global__ void norm(const float* x, float* total) { atomicAdd(total, fabsf(x[threadIdx.x])); }
__global__ void scale(const float* x, float* y, float k) { y[threadIdx.x] = k * x[threadIdx.x]; }

extern "C" void solve(const float* x, float* y) {
  float* total;
  cudaMallocManaged(&total, sizeof(float));
  *total = 0;
  norm<<<1, 64>>>(x, total);
  cudaDeviceSynchronize();
  scale<<<1, 64>>>(x, y, 1 / *total);
  cudaFree(total);
}
