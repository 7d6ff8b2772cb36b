//: solve(junk(50), 50)
extern "C" void solve(float* y, int n) {
  cudaMemset(y, 0, n * sizeof(double));  // fault: out_of_bounds
}
