//: solve(floats(64), junk(64))
__global__ void difference(const float* x, float* y) {
  int i = threadIdx.x;
  float left = x[i - 1];  // fault: out_of_bounds
  y[i] = x[i] - left;
}
extern "C" void solve(const float* x, float* y) { difference<<<1, 64>>>(x, y); }
