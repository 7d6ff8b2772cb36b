//: solve(junk(70000), 70000)
__global__ void fill(float* y) { y[blockIdx.y] = 1; }
extern "C" void solve(float* y, int n) {
  fill<<<dim3(1, n), 1>>>(y);  // fault: invalid_launch
}
