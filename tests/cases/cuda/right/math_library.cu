//: import math
//: x, y = floats(32), junk(10, 32, dtype="f8")
//: solve(x, y)
//: expect(y, [np.tanh(x), [math.erf(v) for v in x], np.log1p(np.exp(x)), np.arctan2(x, 0.5), np.fmod(x * 7, 2), np.cbrt(x), np.sin(np.pi * x), x**3, np.hypot(x, 2), np.cos(x * 100.0)], 1e-4)
#include <cmath>

__global__ void table(const float* in, double* out) {
  float x = in[threadIdx.x];
  double all[10] = {tanhf(x), erff(x), log1pf(expf(x)), atan2f(x, .5f), fmodf(x * 7, 2), cbrt((double)x),
                    sinpif(x), pow(x, 3), hypot(x, 2.f), cos(x * 100.0)};
  for (int k = 0; k < 10; ++k) out[k * 32 + threadIdx.x] = all[k];
}
extern "C" void solve(const float* x, double* y) { table<<<1, 32>>>(x, y); }
