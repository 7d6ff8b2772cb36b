//: solve(ints(8, 64), junk(8, dtype="i4"))
__global__ void count(const int* x, int* bins) {
  __shared__ int s[8];
  atomicAdd(&s[x[threadIdx.x]], 1);  // fault: uninitialized
  __syncthreads();
  if (threadIdx.x < 8) bins[threadIdx.x] = s[threadIdx.x];  // fault: uninitialized
}
extern "C" void solve(const int* x, int* bins) { count<<<1, 64>>>(x, bins); }
