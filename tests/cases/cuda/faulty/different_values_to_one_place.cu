//: solve(floats(100), junk(1, dtype="i4"))
__global__ void find(const float* x, int* where) {
  if (x[threadIdx.x] > 0) *where = threadIdx.x;  // fault: race
}
extern "C" void solve(const float* x, int* where) { find<<<1, 100>>>(x, where); }
