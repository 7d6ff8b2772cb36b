//: x, y = ints(6, 2, 32) + np.int32([[0], [1]]), junk(5, 2, 32, dtype="i4")
//: solve(x, y)
//: rows = lambda v: np.repeat(v, 32).reshape(2, 32)
//: expect(y, [rows((x > 0).all(1)), rows((x == 6).any(1)), (x[:, :, None] == x[:, None]).sum(2), rows([(x > 0).all()] * 2), rows([(x == 6).any()] * 2)])
__global__ void vote(const int* x, int* y) {
  int t = threadIdx.x, v = x[t];
  y[t] = __all_sync(0xffffffff, v > 0) != 0;
  y[64 + t] = __any_sync(0xffffffff, v == 6) != 0;
  y[128 + t] = __popc(__match_any_sync(0xffffffff, v));
  y[192 + t] = __syncthreads_and(v > 0) != 0;
  y[256 + t] = __syncthreads_or(v == 6) != 0;
}
extern "C" void solve(const int* x, int* y) { vote<<<1, 64>>>(x, y); }
