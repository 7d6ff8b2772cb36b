//: solve(floats(8, 5), junk(5, 8), 8, 5)
template <typename T>
__device__ __forceinline__ T at(const T* m, int row, int col, int width) {
  return m[row * width + col];  // fault: out_of_bounds
}
__global__ void transpose(const float* x, float* y, int rows, int cols) {
  y[threadIdx.x * rows + threadIdx.y] = at(x, threadIdx.y, threadIdx.x, rows);
}
extern "C" void solve(const float* x, float* y, int rows, int cols) { transpose<<<1, dim3(cols, rows)>>>(x, y, rows, cols); }
