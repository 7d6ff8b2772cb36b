//: solve(floats(100), junk(50), 100)
extern "C" void solve(const float* x, float* y, int n) {
  cudaMemcpy(y, x, n * sizeof(float), cudaMemcpyDeviceToDevice);  // fault: out_of_bounds
}
