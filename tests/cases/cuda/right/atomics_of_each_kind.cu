//: x, r, wide, real = ints(2**20, 200) - 5000, np.int32([0, 2**30, -2**30, -1, 0, 0, 0, 0]), zeros(2, dtype="u8"), zeros(1, dtype="f8")
//: solve(x, r, wide, real)
//: expect(r, [-x.sum(), x.min(), x.max(), np.bitwise_and.reduce(x | 5), np.bitwise_or.reduce(x & 0x5555), np.bitwise_xor.reduce(x), 200 % 7, -200 % 7])
//: expect(wide, [200 << 33, 199 << 40])
//: expect(real, x.sum() / 2, 0)
__global__ void all(const int* x, int* r, unsigned long long* wide, double* real) {
  unsigned long long i = blockIdx.x * blockDim.x + threadIdx.x;
  int v = x[i];
  atomicSub(r, v);
  atomicMin(r + 1, v);
  atomicMax(r + 2, v);
  atomicAnd(r + 3, v | 5);
  atomicOr(r + 4, v & 0x5555);
  atomicXor(r + 5, v);
  atomicInc((unsigned*)r + 6, 6);
  atomicDec((unsigned*)r + 7, 6);
  atomicAdd(wide, 1ull << 33);
  atomicMax(wide + 1, i << 40);
  atomicAdd(real, v * 0.5);
}
extern "C" void solve(const int* x, int* r, unsigned long long* wide, double* real) { all<<<4, 50>>>(x, r, wide, real); }
