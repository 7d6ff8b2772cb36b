//: x, y = floats(512), junk(512)
//: solve(x, y, 512)
//: expect(y, (x * 2)[::-1])
#include <cuda_runtime.h>

__global__ void twice(const float* x, float* y) { y[threadIdx.x] = 2 * x[threadIdx.x]; }
__global__ void flip(const float* x, float* y) { y[threadIdx.x] = x[blockDim.x - 1 - threadIdx.x]; }

extern "C" void solve(const float* x, float* y, int n) {
    cudaStream_t streams[2];
    cudaEvent_t start, ready;
    cudaStreamCreate(&streams[0]);
    cudaStreamCreateWithFlags(&streams[1], cudaStreamNonBlocking);
    cudaEventCreate(&start);
    cudaEventCreate(&ready);
    float *scratch, ms = -1;
    cudaMalloc(&scratch, n * sizeof(float));
    cudaEventRecord(start, streams[1]);
    for (int s = 0; s < 2; ++s) twice<<<1, n / 2, 0, streams[s]>>>(x + s * n / 2, scratch + s * n / 2);
    cudaEventRecord(ready, streams[1]);
    cudaStreamWaitEvent(streams[0], ready, 0);
    cudaEventSynchronize(ready);
    if (cudaEventElapsedTime(&ms, start, ready) == cudaSuccess && ms >= 0) flip<<<1, n, 0, streams[0]>>>(scratch, y);
    for (cudaStream_t s : streams) cudaStreamSynchronize(s), cudaStreamDestroy(s);
    cudaEventDestroy(start);
    cudaEventDestroy(ready);
    cudaFree(scratch);
}
