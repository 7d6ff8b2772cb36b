//: solve(floats(64), junk(1))
__global__ void sum(const float* x, float* total) {
  atomicAdd(total, x[threadIdx.x]);  // fault: uninitialized
}
extern "C" void solve(const float* x, float* out) {
  float* total;
  cudaMalloc(&total, sizeof(float));
  sum<<<1, 64>>>(x, total);
  cudaMemcpy(out, total, sizeof(float), cudaMemcpyDeviceToDevice);  // fault: uninitialized
  cudaFree(total);
}
