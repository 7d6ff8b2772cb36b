//: x, total = floats(65536), junk(1)
//: solve(x, total, 65536)
//: expect(total, x.sum(dtype="f8"), 1e-3)
#include <cuda_runtime.h>

__inline__ __device__ float warp_sum(float v) {
    for (int offset = 16; offset > 0; offset /= 2) v += __shfl_down_sync(0xffffffff, v, offset);
    return v;
}

__global__ void sum(const float* x, float* total, int n) {
    static __shared__ float partial[8];
    int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
    float v = warp_sum(i < n ? x[i] : 0.0f);
    if (t % warpSize == 0) partial[t / warpSize] = v;
    __syncthreads();
    if (t < 32) v = warp_sum(t < 8 ? partial[t] : 0.0f);
    if (t == 0) atomicAdd(total, v);
}

extern "C" void solve(const float* input, float* output, int N) {
    cudaMemset(output, 0, sizeof(float));
    sum<<<(N + 255) / 256, 256>>>(input, output, N);
}
