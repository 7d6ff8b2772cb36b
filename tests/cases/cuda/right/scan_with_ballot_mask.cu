//: x, y = ints(9, 75), junk(75, dtype="i4")
//: solve(x, y, 75)
//: expect(y, np.concatenate([x[i:i + 32].cumsum() for i in (0, 32, 64)]))
__global__ void warp_scan(const int* x, int* y, int n) {
  int i = threadIdx.x;
  unsigned mask = __ballot_sync(0xffffffff, i < n);
  if (i < n) {
    int v = x[i];
    for (int d = 1; d < 32; d *= 2) {
      int below = __shfl_up_sync(mask, v, d);
      if (i % 32 >= d) v += below;
    }
    y[i] = v;
  }
}
extern "C" void solve(const int* x, int* y, int n) { warp_scan<<<1, 128>>>(x, y, n); }
