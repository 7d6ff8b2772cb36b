//: x, y = floats(64, dtype="f8"), junk(5, 64, dtype="f8")
//: solve(x, y)
//: t = np.arange(64)
//: expect(y, [x[t // 32 * 32 + 5], x[t // 8 * 8 + 1], x[np.where(t % 16 < 3, t, t - 3)], x[np.where(t % 32 > 27, t, t + 4)], x[t ^ 9]], 0)
__global__ void shuffle(const double* x, double (*y)[64]) {
  const unsigned all = 0xffffffff, t = threadIdx.x;
  y[0][t] = __shfl_sync(all, x[t], 5);
  y[1][t] = __shfl_sync(all, x[t], 9, 8);
  y[2][t] = __shfl_up_sync(all, x[t], 3, 16);
  y[3][t] = __shfl_down_sync(all, x[t], 4);
  y[4][t] = __longlong_as_double(__shfl_xor_sync(all, __double_as_longlong(x[t]), 9));
}
extern "C" void solve(const double* x, double* y) { shuffle<<<1, 64>>>(x, (double (*)[64])y); }
