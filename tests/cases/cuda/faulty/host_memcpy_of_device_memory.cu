//: solve(floats(32), junk(32), 32)
#include <cstring>
extern "C" void solve(const float* x, float* y, int n) {
  float staged[64];
  std::memcpy(staged, x, n * sizeof(float));  // fault: host_reads_device
  cudaMemcpy(y, staged, n * sizeof(float), cudaMemcpyHostToDevice);
}
