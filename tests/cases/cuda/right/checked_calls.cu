//: a, b, r = floats(999), floats(999), junk(1)
//: solve(a, b, r, 999)
//: expect(r, ((a - b) ** 2).mean())
#include <cstdio>
#include <cstdlib>
#include <cuda_runtime.h>

#define CUDA_CHECK(call)                                                                   \
    do {                                                                                   \
        cudaError_t err_ = (call);                                                         \
        if (err_ != cudaSuccess) {                                                         \
            fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, cudaGetErrorString(err_));  \
            exit(EXIT_FAILURE);                                                            \
        }                                                                                  \
    } while (0)

__global__ void squared_error(const float* a, const float* b, double* sum, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) atomicAdd(sum, (double)powf(a[i] - b[i], 2));
}

__global__ void finish(const double* sum, float* mse, int n) { *mse = *sum / n; }

extern "C" void solve(const float* predictions, const float* targets, float* mse, int N) {
    double* sum;
    CUDA_CHECK(cudaMalloc(&sum, sizeof(double)));
    CUDA_CHECK(cudaMemset(sum, 0, sizeof(double)));
    squared_error<<<(N + 511) / 512, 512>>>(predictions, targets, sum, N);
    CUDA_CHECK(cudaGetLastError());
    finish<<<1, 1>>>(sum, mse, N);
    CUDA_CHECK(cudaPeekAtLastError());
    CUDA_CHECK(cudaDeviceSynchronize());
    CUDA_CHECK(cudaFree(sum));
}
