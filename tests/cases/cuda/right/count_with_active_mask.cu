//: x, count = ints(4, 1000), zeros(1, dtype="i4")
//: solve(x, count, 1000, 2)
//: expect(count, (x == 2).sum())
__global__ void count_equal(const int* x, int* count, int n, int k) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n && x[i] == k) {
    unsigned active = __activemask();
    if (threadIdx.x % 32 == __ffs(active) - 1) atomicAdd(count, __popc(active));
  }
}
extern "C" void solve(const int* x, int* count, int n, int k) { count_equal<<<(n + 95) / 96, 96>>>(x, count, n, k); }
