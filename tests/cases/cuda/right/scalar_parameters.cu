//: out = junk(7, dtype="f8")
//: solve(out, -3, 200, 2**40 + 1, 4000000000, 2, 0.1, True)
//: expect(out, [-3, 200, 2**40 + 1, 4000000000, 2, 0.1, 1], 0)
#include <cstdint>

__global__ void store(double* out, short a, uint8_t b, long long c, unsigned d, float e, double f, bool g) {
  const double all[] = {(double)a, (double)b, (double)c, (double)d, e, f, g ? 1.0 : 0.0};
  out[threadIdx.x] = all[threadIdx.x];
}

extern "C" void solve(double* out, short a, uint8_t b, long long c, unsigned d, float e, double f, bool g) {
  store<<<1, 7>>>(out, a, b, c, d, e, f, g);
}
