//: solve(np.arange(64, dtype="i4") % 11, zeros(10, dtype="i4"))
__global__ void count(const int* x, int* bins) {
  int bin = x[threadIdx.x];
  atomicAdd(&bins[bin], 1);  // fault: out_of_bounds
}
extern "C" void solve(const int* x, int* bins) { count<<<1, 64>>>(x, bins); }
