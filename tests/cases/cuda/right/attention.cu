//: q, k, v, o = floats(9, 24), floats(37, 24), floats(37, 24), junk(9, 24)
//: solve(q, k, v, o, 9, 37, 24)
//: expect(o, softmax(q @ k.T / np.sqrt(24)) @ v)
#include <cuda_runtime.h>
#include <cmath>

__global__ void attend(const float* Q, const float* K, const float* V, float* O, int N, int d, float scale) {
    extern __shared__ __align__(16) unsigned char raw[];
    float* query = reinterpret_cast<float*>(raw);
    float* weights = query + d;
    for (int j = threadIdx.x; j < d; j += blockDim.x) query[j] = Q[blockIdx.x * d + j];
    __syncthreads();
    for (int n = threadIdx.x; n < N; n += blockDim.x) {
        float dot = 0;
        for (int j = 0; j < d; ++j) dot += query[j] * K[n * d + j];
        weights[n] = std::exp(dot * scale);
    }
    __syncthreads();
    for (int j = threadIdx.x; j < d; j += blockDim.x) {
        float top = 0, bottom = 0;
        for (int n = 0; n < N; ++n) top += weights[n] * V[n * d + j], bottom += weights[n];
        O[blockIdx.x * d + j] = top / bottom;
    }
}

extern "C" void solve(const float* Q, const float* K, const float* V, float* output, int M, int N, int d) {
    attend<<<M, 32, (N + d) * sizeof(float)>>>(Q, K, V, output, N, d, 1.0f / std::sqrt((float)d));
}
