//: x, y = floats(32) + 1.5, junk(12, 32)
//: solve(x, y)
//: expect(y, [np.exp(x), np.log(x), np.sin(x), np.cos(x), x**1.5, 1 / x, np.clip(x - 1, 0, 1), np.sqrt(x), np.log2(x), x * x + 1, np.floor(x * 9), np.rint(x * 9)], 1e-4)
__global__ void fast(const float* in, float* out) {
  float x = in[threadIdx.x], s, c;
  __sincosf(x, &s, &c);
  float all[] = {__expf(x), __logf(x), s, c, __powf(x, 1.5f), __frcp_rn(x), __saturatef(x - 1), __fsqrt_rn(x),
                 __log2f(x), __fmaf_rn(x, x, 1), (float)__float2int_rd(x * 9), __int2float_rn(__float2int_rn(x * 9))};
  for (float v : all) out[threadIdx.x] = v, out += 32;
}
extern "C" void solve(const float* x, float* y) { fast<<<1, 32>>>(x, y); }
