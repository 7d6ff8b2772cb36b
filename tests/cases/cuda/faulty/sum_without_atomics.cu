//: solve(floats(512), zeros(1))
__global__ void sum(const float* x, float* total) {
  *total += x[blockIdx.x * blockDim.x + threadIdx.x];  // fault: race
}
extern "C" void solve(const float* x, float* total) { sum<<<2, 256>>>(x, total); }
