//: a, b, c = floats(32, 48, dtype="f2"), floats(32, 48, dtype="f2"), junk(32, 32)
//: solve(a, b, c, 32, 32, 48)
//: expect(c, 2 * (a.astype("f4") @ b.astype("f4").T), 1e-3)
#include <cuda_fp16.h>
#include <mma.h>
using namespace nvcuda;

__global__ void tensor_gemm(const half* A, const half* Bt, float* C, int N, int K) {
    wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> a;
    wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::col_major> b;
    wmma::fragment<wmma::accumulator, 16, 16, 16, float> c;
    wmma::fill_fragment(c, 0.0f);
    for (int k = 0; k < K; k += 16) {
        wmma::load_matrix_sync(a, A + blockIdx.y * 16 * K + k, K);
        wmma::load_matrix_sync(b, Bt + blockIdx.x * 16 * K + k, K);
        wmma::mma_sync(c, a, b, c);
    }
    for (int i = 0; i < c.num_elements; i++) c.x[i] *= 2.0f;
    wmma::store_matrix_sync(C + blockIdx.y * 16 * N + blockIdx.x * 16, c, N, wmma::mem_row_major);
}

extern "C" void solve(const half* A, const half* Bt, float* C, int M, int N, int K) {
    tensor_gemm<<<dim3(N / 16, M / 16), 32>>>(A, Bt, C, N, K);
}
