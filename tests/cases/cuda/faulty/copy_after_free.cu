//: solve(junk(32))
extern "C" void solve(float* y) {
  float* t;
  cudaMalloc(&t, 128);
  cudaMemset(t, 0, 128);
  cudaFree(t);
  cudaMemcpy(y, t, 128, cudaMemcpyDeviceToDevice);  // fault: use_after_free
}
