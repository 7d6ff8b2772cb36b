//: solve(junk(256))
__global__ void __launch_bounds__(128) fill(float* y) { y[threadIdx.x] = 1; }
extern "C" void solve(float* y) {
  fill<<<1, 256>>>(y);  // fault: invalid_launch
}
