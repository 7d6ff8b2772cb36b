//: solve(junk(100), 100)
__global__ void fill(float* y) { y[blockIdx.x * 256 + threadIdx.x] = 1; }
extern "C" void solve(float* y, int n) {
  fill<<<n / 256, 256>>>(y);  // fault: invalid_launch
}
