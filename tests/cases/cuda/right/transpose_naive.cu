//: a, t = floats(256, 256), junk(256, 256)
//: solve(a, t, 256, 256)
//: expect(t, a.T)
#include <cuda_runtime.h>

__global__ void transpose(const float* in, float* out, int rows, int cols) {
    int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 32 + threadIdx.y;
    for (int j = 0; j < 32; j += 8)
        if (x < cols && y + j < rows) out[x * rows + y + j] = in[(y + j) * cols + x];
}

extern "C" void solve(const float* input, float* output, int rows, int cols) {
    transpose<<<dim3((cols + 31) / 32, (rows + 31) / 32), dim3(32, 8)>>>(input, output, rows, cols);
}
