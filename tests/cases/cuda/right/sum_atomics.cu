//: x, total = floats(65536), junk(1)
//: solve(x, total, 65536)
//: expect(total, x.sum(dtype="f8"), 5e-3)
#include <cuda_runtime.h>

__global__ void sum(const float* x, float* total, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) atomicAdd(total, x[i]);
}

extern "C" void solve(const float* input, float* output, int N) {
    cudaMemset(output, 0, sizeof(float));
    sum<<<(N + 255) / 256, 256>>>(input, output, N);
}
