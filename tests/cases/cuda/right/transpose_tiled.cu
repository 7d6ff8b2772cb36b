//: a, t = floats(256, 256), junk(256, 256)
//: solve(a, t, 256, 256)
//: expect(t, a.T)
#include <cuda_runtime.h>

__global__ void transpose(const float* in, float* out, int rows, int cols) {
    __shared__ float tile[32][32];
    int left = blockIdx.x * 32, top = blockIdx.y * 32, tx = threadIdx.x;
    for (int r = threadIdx.y; r < 32; r += 8)
        if (left + tx < cols && top + r < rows) tile[r][tx] = in[(top + r) * cols + left + tx];
    __syncthreads();
    for (int r = threadIdx.y; r < 32; r += 8)
        if (top + tx < rows && left + r < cols) out[(left + r) * rows + top + tx] = tile[tx][r];
}

extern "C" void solve(const float* input, float* output, int rows, int cols) {
    transpose<<<dim3((cols + 31) / 32, (rows + 31) / 32), dim3(32, 8)>>>(input, output, rows, cols);
}
