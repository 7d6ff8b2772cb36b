//: x, sums = ints(100, 6, 64), junk(6, dtype="i4")
//: solve(x, sums, 6)
//: expect(sums, x.sum(1))
__device__ void finish(volatile int* s, int lane) {
  int v = s[lane];
  for (int d = 32; d >= 1; d >>= 1) {
    v += s[lane + d];
    __syncwarp();
    s[lane] = v;
    __syncwarp();
  }
}

__global__ void rows(const int* x, int* sums) {
  __shared__ int s[64];
  s[threadIdx.x] = x[blockIdx.x * 64 + threadIdx.x];
  __syncthreads();
  if (threadIdx.x < 32) finish(s, threadIdx.x);
  if (threadIdx.x == 0) sums[blockIdx.x] = s[0];
}

extern "C" void solve(const int* x, int* sums, int count) { rows<<<count, 64>>>(x, sums); }
