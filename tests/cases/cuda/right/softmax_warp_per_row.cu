//: x, y = floats(10, 77) * 4, junk(10, 77)
//: solve(x, y, 10, 77)
//: expect(y, softmax(x))
#include <cuda_runtime.h>
#include <float.h>
#define FULL_MASK 0xFFFFFFFFu

__global__ void online_softmax(const float* x, float* y, int rows, int cols) {
    const int row = blockIdx.x * blockDim.y + threadIdx.y, lane = threadIdx.x;
    if (row >= rows) return;
    x += row * cols, y += row * cols;
    float m = -FLT_MAX, d = 0;
    for (int c = lane; c < cols; c += 32) {
        float next = fmaxf(m, x[c]);
        d = d * expf(m - next) + expf(x[c] - next);
        m = next;
    }
    #pragma unroll
    for (int k = 16; k >= 1; k >>= 1) {
        float om = __shfl_xor_sync(FULL_MASK, m, k), od = __shfl_xor_sync(FULL_MASK, d, k), next = fmaxf(m, om);
        d = d * expf(m - next) + od * expf(om - next);
        m = next;
    }
    for (int c = lane; c < cols; c += 32) y[c] = expf(x[c] - m) / d;
}

extern "C" void solve(const float* x, float* y, int rows, int cols) {
    online_softmax<<<(rows + 3) / 4, dim3(32, 4)>>>(x, y, rows, cols);
}
