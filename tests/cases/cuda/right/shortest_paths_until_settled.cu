//: parent, depth = np.int32([0, *(np.arange(1, 90) * 0.8)]), junk(90, dtype="i4")
//: solve(parent, depth, 90)
//: want = [0]
//: for p in parent[1:]: want.append(want[p] + 1)
//: expect(depth, want)
#include <cuda_runtime.h>

__device__ int d_changed;

__global__ void relax(const int* parent, const int* before, int* after, int n) {
    int v = blockIdx.x * blockDim.x + threadIdx.x;
    if (v >= n) return;
    after[v] = before[v];
    if (before[v] == -1 && before[parent[v]] != -1) {
        after[v] = before[parent[v]] + 1;
        d_changed = 1;
    }
}

extern "C" void solve(const int* parent, int* depth, int n) {
    int *next, changed;
    cudaMalloc(&next, n * sizeof(int));
    cudaMemset(depth, 0xff, n * sizeof(int));
    cudaMemset(depth, 0, sizeof(int));
    do {
        changed = 0;
        cudaMemcpyToSymbol(d_changed, &changed, sizeof(int));
        relax<<<(n + 31) / 32, 32>>>(parent, depth, next, n);
        cudaMemcpy(depth, next, n * sizeof(int), cudaMemcpyDeviceToDevice);
        cudaMemcpyFromSymbol(&changed, d_changed, sizeof(int));
    } while (changed);
    cudaFree(next);
}
