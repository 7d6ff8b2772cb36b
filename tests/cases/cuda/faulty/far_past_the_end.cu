//: solve(floats(64), junk(64), 4096)
__global__ void gather(const float* x, float* y, int stride) {
  float v = x[threadIdx.x * stride];  // fault: out_of_bounds
  y[threadIdx.x] = v;
}
extern "C" void solve(const float* x, float* y, int stride) { gather<<<1, 64>>>(x, y, stride); }
