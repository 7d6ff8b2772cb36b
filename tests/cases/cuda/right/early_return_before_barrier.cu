//: x, y = floats(300), junk(300)
//: solve(x, y, 300)
//: expect(y, x - np.repeat(x[::128], 128)[:300])
#include <cuda_runtime.h>

__global__ void minus_first(const float* x, float* y, int n) {
    __shared__ float tile[128];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    tile[threadIdx.x] = x[i];
    __syncthreads();
    y[i] = tile[threadIdx.x] - tile[0];
}

extern "C" void solve(const float* x, float* y, int n) { minus_first<<<(n + 127) / 128, 128>>>(x, y, n); }
