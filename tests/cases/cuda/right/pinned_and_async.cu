//: x, mean = floats(320), junk(1)
//: solve(x, mean, 320)
//: expect(mean, x.mean())
__global__ void columns(const float* x, float* sums) { atomicAdd(sums + threadIdx.x, x[blockIdx.x * 32 + threadIdx.x]); }

extern "C" void solve(const float* x, float* mean, int n) {
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  float *sums, *host;
  cudaMallocHost(&host, 32 * sizeof(float));
  cudaMallocAsync(&sums, 32 * sizeof(float), stream);
  cudaMemsetAsync(sums, 0, 32 * sizeof(float), stream);
  columns<<<n / 32, 32, 0, stream>>>(x, sums);
  cudaMemcpyAsync(host, sums, 32 * sizeof(float), cudaMemcpyDeviceToHost, stream);
  cudaFreeAsync(sums, stream);
  cudaStreamSynchronize(stream);
  for (int i = 1; i < 32; ++i) host[0] += host[i];
  host[0] /= n;
  cudaMemcpy(mean, host, sizeof(float), cudaMemcpyHostToDevice);
  cudaFreeHost(host);
  cudaStreamDestroy(stream);
}
