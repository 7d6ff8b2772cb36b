//: x, y = floats(2000), junk(2000)
//: solve(x, y, 2000)
//: expect(y, x / (1 + np.exp(-x)))
#include <algorithm>
#include <cuda_runtime.h>

__global__ void silu(const float* x, float* y, int n) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x) y[i] = x[i] / (1 + expf(-x[i]));
}

extern "C" void solve(const float* x, float* y, int n) {
    int device = -1, sms = 0, per_sm = 0, min_grid = 0, block = 0;
    cudaGetDevice(&device);
    cudaDeviceProp prop;
    cudaGetDeviceProperties(&prop, device);
    cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, device);
    cudaFuncAttributes attributes;
    cudaFuncGetAttributes(&attributes, silu);
    cudaOccupancyMaxPotentialBlockSize(&min_grid, &block, silu);
    block = std::min({block, prop.maxThreadsPerBlock, attributes.maxThreadsPerBlock});
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(&per_sm, silu, block, 0);
    if (prop.warpSize != 32 || prop.multiProcessorCount != sms) return;
    silu<<<std::min(sms * per_sm, (n + block - 1) / block), block>>>(x, y, n);
}
