//: x = ints(1000, 2, 16)
//: solve(x)
//: expect(x, [x[0, ::-1], np.roll(x[1], -1)])
__global__ void halves(int* x) {
  __shared__ int s[32];
  int lane = threadIdx.x;
  s[lane] = x[lane];
  if (lane < 16) {
    __syncwarp(0x0000ffffu);
    x[lane] = s[15 - lane];
  } else {
    __syncwarp(0xffff0000u);
    x[lane] = s[16 + (lane + 1) % 16];
  }
}
extern "C" void solve(int* x) { halves<<<1, 32>>>(x); }
