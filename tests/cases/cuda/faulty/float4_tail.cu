//: solve(floats(102), junk(26), 102)
__global__ void fours(const float4* x, float* y, int n) {
  if (threadIdx.x * 4 >= n) return;
  float4 v = x[threadIdx.x];  // fault: out_of_bounds
  y[threadIdx.x] = v.x + v.y + v.z + v.w;
}
extern "C" void solve(const float* x, float* y, int n) { fours<<<1, 32>>>((const float4*)x, y, n); }
