//: x, total = ints(50, 8, 32), zeros(1, dtype="i4")
//: solve(x, total)
//: expect(total, x[:, :2].sum())
__device__ int mutex;

__global__ void locked(const int* x, volatile int* total) {
  if (threadIdx.x >= 2) return;
  while (atomicCAS(&mutex, 0, 1) != 0) {}
  __threadfence();
  *total = *total + x[blockIdx.x * 32 + threadIdx.x];
  __threadfence();
  atomicExch(&mutex, 0);
}
extern "C" void solve(const int* x, int* total) { locked<<<8, 32>>>(x, total); }
