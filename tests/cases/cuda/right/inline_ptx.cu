//: x, y = floats(64, 4), junk(64)
//: solve(x, y)
//: expect(y, np.exp2(x[:, 0] * x[:, 1] + x[:, 2]) + x[:, 3] + np.arange(64) % 32)
__device__ __forceinline__ unsigned lane_id() {
  unsigned lane;
  asm volatile("mov.u32 %0, %%laneid;" : "=r"(lane));
  return lane;
}

__global__ void kernel(const float* x, float* y) {
  float a, b, c, d, r;
  asm volatile("ld.global.nc.v4.f32 {%0, %1, %2, %3}, [%4];" : "=f"(a), "=f"(b), "=f"(c), "=f"(d) : "l"(x + 4 * threadIdx.x));
  asm("fma.rn.f32 %0, %1, %2, %3;" : "=f"(r) : "f"(a), "f"(b), "f"(c));
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(r));
  y[threadIdx.x] = r + d + lane_id();
}
extern "C" void solve(const float* x, float* y) { kernel<<<1, 64>>>(x, y); }
