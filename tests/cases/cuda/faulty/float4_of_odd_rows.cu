//: solve(floats(8, 6), junk(8), 6)
__global__ void heads(const float* x, float* y, int cols) {
  float4 v = *reinterpret_cast<const float4*>(x + threadIdx.x * cols);  // fault: misaligned
  y[threadIdx.x] = v.x + v.y + v.z + v.w;
}
extern "C" void solve(const float* x, float* y, int cols) { heads<<<1, 8>>>(x, y, cols); }
