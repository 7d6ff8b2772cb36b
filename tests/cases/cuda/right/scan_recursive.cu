//: x, y = ints(100, 5000), junk(5000, dtype="i4")
//: solve(x, y, 5000)
//: expect(y, x.cumsum())
#include <cuda_runtime.h>

static const int B = 64;

__global__ void scan_blocks(const int* in, int* out, int* totals, int n) {
    __shared__ int buf[2][B];
    int t = threadIdx.x, i = blockIdx.x * B + t, cur = 0;
    buf[0][t] = i < n ? in[i] : 0;
    __syncthreads();
    for (int d = 1; d < B; d <<= 1, cur ^= 1) {
        buf[cur ^ 1][t] = buf[cur][t] + (t >= d ? buf[cur][t - d] : 0);
        __syncthreads();
    }
    if (i < n) out[i] = buf[cur][t];
    if (totals != NULL && t == B - 1) totals[blockIdx.x] = buf[cur][t];
}

__global__ void add_offsets(int* out, const int* totals, int n) {
    int i = (blockIdx.x + 1) * B + threadIdx.x;
    if (i < n) out[i] += totals[blockIdx.x];
}

extern "C" void solve(const int* in, int* out, int n) {
    int blocks = (n + B - 1) / B, *totals = NULL;
    if (blocks > 1) cudaMalloc(&totals, blocks * sizeof(int));
    scan_blocks<<<blocks, B>>>(in, out, totals, n);
    if (blocks > 1) {
        solve(totals, totals, blocks);
        add_offsets<<<blocks - 1, B>>>(out, totals, n);
    }
    cudaFree(totals);
}
