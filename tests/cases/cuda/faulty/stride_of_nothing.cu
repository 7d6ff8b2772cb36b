//: solve(floats(64), 64)
__global__ void scale(float* x, int n) {
  int stride = blockDim.x * blockIdx.x;
  for (int i = threadIdx.x; i < n; i += stride) x[i] = -x[i];  // fault: timeout
}
extern "C" void solve(float* x, int n) { scale<<<1, 32>>>(x, n); }
