//: x, total = floats(5000), junk(1)
//: solve(x, total, 5000)
//: expect(total, x.sum(dtype="f8"), 1e-4)
#include <cuda_runtime.h>
#include <utility>

__global__ void pass(const float* in, float* out, int n) {
  extern __shared__ float sdata[];
  unsigned tid = threadIdx.x, i = blockIdx.x * blockDim.x * 2 + tid;
  sdata[tid] = (i < n ? in[i] : 0) + (i + blockDim.x < n ? in[i + blockDim.x] : 0);
  for (unsigned s = 1; s < blockDim.x; s *= 2) {
    __syncthreads();
    if (tid % (2 * s) == 0) sdata[tid] += sdata[tid + s];
  }
  if (tid == 0) out[blockIdx.x] = sdata[0];
}

extern "C" void solve(const float* input, float* output, int N) {
  const int T = 32;
  float *ping, *pong;
  cudaMalloc(&ping, N * sizeof(float));
  cudaMalloc((void**)&pong, N * sizeof(float));
  cudaMemcpy(ping, input, N * sizeof(float), cudaMemcpyDeviceToDevice);
  while (N > 1) {
    int blocks = (N + 2 * T - 1) / (2 * T);
    pass<<<blocks, T, T * sizeof(float)>>>(ping, pong, N);
    std::swap(ping, pong);
    N = blocks;
  }
  cudaMemcpy(output, ping, sizeof(float), cudaMemcpyDeviceToDevice);
  cudaFree(ping);
  cudaFree(pong);
}
