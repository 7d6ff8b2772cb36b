//: solve(junk(32))
__global__ void fill(float* t) {
  t[threadIdx.x] = 1;  // fault: use_after_free
}
extern "C" void solve(float* y) {
  float *old, *fresh;
  cudaMalloc(&old, 128);
  cudaFree(old);
  cudaMalloc(&fresh, 128);
  fill<<<1, 32>>>(old);
  cudaMemcpy(y, fresh, 128, cudaMemcpyDeviceToDevice);
}
