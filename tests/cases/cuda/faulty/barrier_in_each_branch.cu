//: solve(floats(64))
__global__ void branches(float* x) {
  if (threadIdx.x < 20) {
    x[threadIdx.x] += 1;
    __syncthreads();  // fault: barrier_divergence
  } else {
    __syncthreads();  // fault: barrier_divergence
    x[threadIdx.x] *= 2;
  }
}
extern "C" void solve(float* x) { branches<<<1, 64>>>(x); }
