//: x, y = floats(300), junk(5)
//: solve(x, y, 300, 5)
//: expect(y, np.sort(x * x)[::-1][:5])
//: prints("kept 5 of 300\n")
#include <algorithm>
#include <functional>
#include <iostream>
#include <vector>
#include <cuda_runtime.h>
using namespace std;

__global__ void square(const float* x, float* y, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = x[i] * x[i];
}

extern "C" void solve(const float* input, float* output, int N, int k) {
    float* squares;
    cudaMalloc(&squares, N * sizeof(float));
    square<<<(N + 63) / 64, min(N, 64)>>>(input, squares, N);
    vector<float> host(N);
    cudaMemcpy(host.data(), squares, N * sizeof(float), cudaMemcpyDeviceToHost);
    partial_sort(host.begin(), host.begin() + k, host.end(), greater<float>());
    cudaMemcpy(output, &host[0], k * sizeof(float), cudaMemcpyHostToDevice);
    cudaFree(squares);
    cout << "kept " << k << " of " << host.size() << endl;
}
