//: x, y = floats(7, 13), junk(7, 13)
//: solve(x, y, 7, 13)
//: expect(y, x + np.arange(7)[:, None])
__global__ void add_row(char* base, size_t pitch) { ((float*)(base + blockIdx.x * pitch))[threadIdx.x] += blockIdx.x; }

extern "C" void solve(const float* x, float* y, int rows, int cols) {
  void* image;
  size_t pitch, width = cols * sizeof(float);
  cudaMallocPitch(&image, &pitch, width, rows);
  cudaMemcpy2D(image, pitch, x, width, width, rows, cudaMemcpyDeviceToDevice);
  add_row<<<rows, cols>>>((char*)image, pitch);
  cudaMemcpy2D(y, width, image, pitch, width, rows, cudaMemcpyDeviceToDevice);
  cudaFree(image);
}
