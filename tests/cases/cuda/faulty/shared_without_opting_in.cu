//: solve(junk(32))
__global__ void fill(float* y) {
  extern __shared__ float s[];
  y[threadIdx.x] = s[threadIdx.x] = 1;
}
extern "C" void solve(float* y) {
  fill<<<1, 32, 60000>>>(y);  // fault: invalid_launch
}
