//: x, found = ints(10, 700), zeros(12, dtype="i4")
//: solve(x, found, 700)
//: expect(found, [*np.isin(np.arange(11), x), 1])
__global__ void mark(const int* x, int* found, int n) {
  __shared__ int any;
  any = 0;
  __syncthreads();
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) {
    found[x[i]] = 1;
    if (x[i] > 4) any = 1;
  }
  __syncthreads();
  if (any) found[11] = 1;
}
extern "C" void solve(const int* x, int* found, int n) { mark<<<(n + 255) / 256, 256>>>(x, found, n); }
