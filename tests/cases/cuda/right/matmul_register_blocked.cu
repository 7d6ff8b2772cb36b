//: a, b, c = floats(128, 64), floats(64, 128), junk(128, 128)
//: solve(a, b, c, 128, 64, 128)
//: expect(c, a @ b)
#include <cuda_runtime.h>

template <int BM, int BK, int T>
__global__ void __launch_bounds__(256) matmul(const float* A, const float* B, float* C, int M, int N, int K) {
    constexpr int SIDE = BM / T;
    __shared__ float As[BM][BK + 1], Bs[BK][BM];
    const int tx = threadIdx.x % SIDE, ty = threadIdx.x / SIDE, top = blockIdx.y * BM, left = blockIdx.x * BM;
    float acc[T][T] = {};
    for (int t = 0; t < N; t += BK) {
        for (int e = threadIdx.x; e < BM * BK; e += SIDE * SIDE) {
            int r = e / BK, c = e % BK;
            As[r][c] = top + r < M && t + c < N ? A[(top + r) * N + t + c] : 0;
            r = e / BM, c = e % BM;
            Bs[r][c] = t + r < N && left + c < K ? B[(t + r) * K + left + c] : 0;
        }
        __syncthreads();
#pragma unroll
        for (int k = 0; k < BK; ++k) {
            float a[T], b[T];
#pragma unroll
            for (int i = 0; i < T; ++i) a[i] = As[ty + i * SIDE][k], b[i] = Bs[k][tx + i * SIDE];
#pragma unroll
            for (int i = 0; i < T * T; ++i) acc[i / T][i % T] += a[i / T] * b[i % T];
        }
        __syncthreads();
    }
#pragma unroll
    for (int i = 0; i < T * T; ++i) {
        int r = top + ty + i / T * SIDE, c = left + tx + i % T * SIDE;
        if (r < M && c < K) C[r * K + c] = acc[i / T][i % T];
    }
}

extern "C" void solve(const float* A, const float* B, float* C, int M, int N, int K) {
    matmul<64, 16, 4><<<dim3((K + 63) / 64, (M + 63) / 64), 256>>>(A, B, C, M, N, K);
}
