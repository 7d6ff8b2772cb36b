//: x = floats(15000)
//: solve(x, 15000)
//: expect(x, x[::-1])
__global__ void flip(float* x, int n) {
  extern __shared__ float staged[];
  for (int i = threadIdx.x; i < n; i += blockDim.x) staged[i] = x[i];
  __syncthreads();
  for (int i = threadIdx.x; i < n; i += blockDim.x) x[i] = staged[n - 1 - i];
}

extern "C" void solve(float* x, int n) {
  cudaFuncSetAttribute(flip, cudaFuncAttributeMaxDynamicSharedMemorySize, n * sizeof(float));
  cudaFuncSetCacheConfig(flip, cudaFuncCachePreferShared);
  flip<<<1, 1024, n * sizeof(float)>>>(x, n);
}
