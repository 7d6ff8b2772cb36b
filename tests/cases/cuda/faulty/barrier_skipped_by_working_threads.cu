//: solve(floats(64))
__global__ void some(float* x) {
  float v = x[threadIdx.x];
  if (threadIdx.x % 2 == 0) {
    v *= 2;
    __syncthreads();  // fault: barrier_divergence
  }
  x[threadIdx.x] = v + 1;
}
extern "C" void solve(float* x) { some<<<1, 64>>>(x); }
