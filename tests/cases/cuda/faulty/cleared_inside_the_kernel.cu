//: solve(floats(256), junk(1))
__global__ void sum(const float* x, float* total) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i == 0) *total = 0;  // other
  __syncthreads();
  atomicAdd(total, x[i]);  // fault: race
}
extern "C" void solve(const float* x, float* total) { sum<<<4, 64>>>(x, total); }
