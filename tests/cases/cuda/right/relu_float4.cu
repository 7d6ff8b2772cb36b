//: x, y = floats(1027), junk(1027)
//: solve(x, y, 1027)
//: expect(y, np.maximum(x, 0))
#include <cuda_runtime.h>

#define FLOAT4(p) (reinterpret_cast<float4*>(&(p))[0])
#define CEIL(a, b) (((a) + (b) - 1) / (b))

__global__ void relu(float* in, float* out, int N) {
    int i = 4 * (blockIdx.x * blockDim.x + threadIdx.x);
    if (i + 3 < N) {
        float4 v = FLOAT4(in[i]);
        FLOAT4(out[i]) = make_float4(fmaxf(v.x, 0.f), fmaxf(v.y, 0.f), fmaxf(v.z, 0.f), fmaxf(v.w, 0.f));
    } else {
        for (; i < N; ++i) out[i] = max(in[i], 0.0f);
    }
}

extern "C" void solve(const float* input, float* output, int N) {
    relu<<<CEIL(CEIL(N, 4), 128), 128>>>(const_cast<float*>(input), output, N);
}
