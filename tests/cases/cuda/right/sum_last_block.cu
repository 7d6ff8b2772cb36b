//: x, total = ints(1000, 3000), junk(1, dtype="i4")
//: solve(x, total, 3000)
//: expect(total, x.sum())
#include <cuda_runtime.h>

__device__ unsigned int tickets = 0;

__global__ void sum(const int* x, int* partial, int* total, int n) {
    __shared__ int mine;
    __shared__ bool last;
    if (threadIdx.x == 0) mine = 0;
    __syncthreads();
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) atomicAdd(&mine, x[i]);
    __syncthreads();
    if (threadIdx.x == 0) {
        partial[blockIdx.x] = mine;
        __threadfence();
        last = atomicInc(&tickets, gridDim.x) == gridDim.x - 1;
    }
    __syncthreads();
    if (last && threadIdx.x < 32) {
        int v = 0;
        for (int b = threadIdx.x; b < gridDim.x; b += 32) v += ((volatile int*)partial)[b];
        for (int m = 16; m; m >>= 1) v += __shfl_xor_sync(~0u, v, m);
        if (threadIdx.x == 0) *total = v, tickets = 0;
    }
}

extern "C" void solve(const int* x, int* total, int n) {
    int blocks = (n + 63) / 64, *partial;
    cudaMalloc(&partial, blocks * sizeof(int));
    sum<<<blocks, 64>>>(x, partial, total, n);
    cudaFree(partial);
}
