//: a, b, c = floats(20, 33, dtype="f2"), floats(33, 18, dtype="f2"), floats(20, 18, dtype="f2")
//: solve(a, b, c, 20, 18, 33, 1.5, 0.5)
//: expect(c, 1.5 * (a.astype("f4") @ b.astype("f4")) + 0.5 * c, 2e-3)
#include <cuda_fp16.h>
#include <cuda_runtime.h>

__global__ void gemm(const half* A, const half* B, half* C, int M, int N, int K, float alpha, float beta) {
    int n = blockIdx.x * 16 + threadIdx.x, m = blockIdx.y * 16 + threadIdx.y;
    if (m >= M || n >= N) return;
    float acc = 0.f;
    for (int k = 0; k < K; k++) acc += __half2float(A[m * K + k]) * (float)B[k * N + n];
    C[m * N + n] = __float2half(alpha * acc + beta * __half2float(C[m * N + n]));
}

extern "C" void solve(const half* A, const half* B, half* C, int M, int N, int K, float alpha, float beta) {
    gemm<<<dim3((N + 15) / 16, (M + 15) / 16), dim3(16, 16)>>>(A, B, C, M, N, K, alpha, beta);
}
