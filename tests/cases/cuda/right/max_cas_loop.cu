//: x, best = floats(900) - 2, junk(1)
//: solve(x, best, 900)
//: expect(best, x.max())
#include <cuda_runtime.h>
#include <cfloat>

__device__ float atomicMaxFloat(float* address, float value) {
    int* bits = (int*)address;
    int old = *bits, assumed;
    do {
        assumed = old;
        old = atomicCAS(bits, assumed, __float_as_int(fmaxf(value, __int_as_float(assumed))));
    } while (assumed != old);
    return __int_as_float(old);
}

__global__ void largest(const float* x, float* best, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) atomicMaxFloat(best, x[i]);
}

extern "C" void solve(const float* x, float* best, int n) {
    float lowest = -FLT_MAX;
    cudaMemcpy(best, &lowest, sizeof lowest, cudaMemcpyHostToDevice);
    largest<<<(n + 127) / 128, 128>>>(x, best, n);
}
