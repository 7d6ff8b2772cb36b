//: x = floats(777)
//: solve(x, 777)
//: expect(x, x[::-1])
#include <cuda_runtime.h>

template <typename T>
__device__ __forceinline__ void exchange(T& a, T& b) { T t = a; a = b; b = t; }

__global__ void reverse_array(float* input, int N) {
    int i = threadIdx.x + blockDim.x * blockIdx.x;
    if (i < N / 2) exchange(input[i], input[N - 1 - i]);
}

extern "C" void solve(float* input, int N) {
    reverse_array<<<(N + 255) / 256, 256>>>(input, N);
    cudaDeviceSynchronize();
}
