//: x, y = floats(1500) * 5, junk(1500)
//: solve(x, y, 1500)
//: expect(y, softmax(x), 1e-6)
#include <cuda_runtime.h>
#include <math.h>

constexpr int kThreads = 256;

struct Max { __device__ float operator()(float a, float b) const { return fmaxf(a, b); } };
struct Add { __device__ float operator()(float a, float b) const { return a + b; } };

template <class Op>
__device__ float block_reduce(float v, Op op) {
  __shared__ float buffer[kThreads];
  buffer[threadIdx.x] = v;
  __syncthreads();
  for (int s = kThreads >> 1; s; s >>= 1) {
    if (threadIdx.x < s) buffer[threadIdx.x] = op(buffer[threadIdx.x], buffer[threadIdx.x + s]);
    __syncthreads();
  }
  return buffer[0];
}

__global__ void find_max(const float* x, float* stats, int n) {
  float m = -INFINITY;
  for (int i = threadIdx.x; i < n; i += kThreads) m = fmaxf(m, x[i]);
  m = block_reduce(m, Max{});
  if (!threadIdx.x) stats[0] = m, stats[1] = 0;
}

__global__ void exponentiate(const float* x, float* y, float* stats, int n) {
  int i = blockIdx.x * kThreads + threadIdx.x;
  float total = block_reduce(i < n ? y[i] = __expf(x[i] - stats[0]) : 0.f, Add{});
  if (!threadIdx.x) atomicAdd(&stats[1], total);
}

__global__ void normalize(float* y, const float* stats, int n) {
  int i = blockIdx.x * kThreads + threadIdx.x;
  if (i < n) y[i] = __fdividef(y[i], stats[1]);
}

extern "C" void solve(const float* input, float* output, int N) {
  float* stats;
  cudaMalloc(&stats, 2 * sizeof(float));
  const int blocks = (N + kThreads - 1) / kThreads;
  find_max<<<1, kThreads>>>(input, stats, N);
  exponentiate<<<blocks, kThreads>>>(input, output, stats, N);
  normalize<<<blocks, kThreads>>>(output, stats, N);
  cudaDeviceSynchronize();
  cudaFree(stats);
}
