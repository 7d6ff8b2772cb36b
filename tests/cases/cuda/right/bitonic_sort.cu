//: x = floats(200)
//: solve(x, 200)
//: expect(x, np.sort(x))
#include <cuda_runtime.h>
#include <limits>

__global__ void fill(float* p, int from, int to, float value) {
    int i = from + blockIdx.x * blockDim.x + threadIdx.x;
    if (i < to) p[i] = value;
}

__global__ void step(float* p, int j, int k) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x, partner = i ^ j;
    if (partner > i && (p[i] > p[partner]) == ((i & k) == 0)) {
        float t = p[i];
        p[i] = p[partner];
        p[partner] = t;
    }
}

extern "C" void solve(float* data, int N) {
    int size = 64;
    while (size < N) size <<= 1;
    float* padded;
    cudaMalloc(&padded, size * sizeof(float));
    cudaMemcpy(padded, data, N * sizeof(float), cudaMemcpyDefault);
    fill<<<size / 64, 64>>>(padded, N, size, std::numeric_limits<float>::infinity());
    for (int k = 2; k <= size; k <<= 1)
        for (int j = k >> 1; j > 0; j >>= 1) step<<<size / 64, 64>>>(padded, j, k);
    cudaMemcpy(data, padded, N * sizeof(float), cudaMemcpyDefault);
    cudaFree(padded);
}
