//: solve(floats(32), zeros(1))
__global__ void sum(const float* x, float* total) { atomicAdd(total, x[threadIdx.x]); }
__global__ void divide(float* x, float by) { x[threadIdx.x] /= by; }
extern "C" void solve(float* x, float* total) {
  sum<<<1, 32>>>(x, total);
  cudaDeviceSynchronize();
  float by = total[0];  // fault: host_reads_device
  divide<<<1, 32>>>(x, by);
}
