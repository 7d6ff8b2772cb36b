//: x, w, y = floats(700), floats(9), junk(692)
//: solve(x, w, y, 700, 9)
//: expect(y, windows(x, 9) @ w)
#include <cuda_runtime.h>

__constant__ float c_kernel[2048];

__global__ void conv1d(const float* input, float* output, int input_size, int kernel_size) {
    extern __shared__ float halo[];
    int base = blockIdx.x * blockDim.x;
    for (int i = threadIdx.x; i < blockDim.x + kernel_size - 1 && base + i < input_size; i += blockDim.x)
        halo[i] = input[base + i];
    __syncthreads();
    if (base + threadIdx.x > input_size - kernel_size) return;
    float acc = 0;
#pragma unroll 4
    for (int j = 0; j < kernel_size; j++) acc += halo[threadIdx.x + j] * c_kernel[j];
    output[base + threadIdx.x] = acc;
}

extern "C" void solve(const float* input, const float* kernel, float* output, int input_size, int kernel_size) {
    cudaMemcpyToSymbol(c_kernel, kernel, kernel_size * sizeof(float), 0, cudaMemcpyDeviceToDevice);
    int blocks = (input_size - kernel_size + 256) / 256;
    conv1d<<<blocks, 256, (255 + kernel_size) * sizeof(float)>>>(input, output, input_size, kernel_size);
}
