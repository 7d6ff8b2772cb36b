//: solve(junk(64, 64))
__global__ void fill(float* y) { y[threadIdx.y * 64 + threadIdx.x] = 1; }
extern "C" void solve(float* y) {
  fill<<<1, dim3(64, 64)>>>(y);  // fault: invalid_launch
}
