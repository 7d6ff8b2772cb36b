//: x, y = floats(3, 40), junk(40)
//: solve(x, y)
//: expect(y, x[2] - x[0] * x[1])
__global__ void combine(const float* const* rows, float* y) {
  int i = threadIdx.x;
  y[i] = rows[0][i] - rows[1][i] * rows[2][i];
}

extern "C" void solve(const float* x, float* y) {
  const float* host[3] = {x + 80, x, x + 40};
  const float** device;
  cudaMalloc(&device, sizeof host);
  cudaMemcpy(device, host, sizeof host, cudaMemcpyHostToDevice);
  combine<<<1, 40>>>(device, y);
  cudaFree(device);
}
