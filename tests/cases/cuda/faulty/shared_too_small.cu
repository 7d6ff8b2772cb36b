//: solve(floats(256), junk(256))
__global__ void flip(const float* x, float* y) {
  __shared__ float first[128], second[256];
  second[threadIdx.x] = 1;
  __syncthreads();
  first[threadIdx.x] = x[threadIdx.x];  // fault: out_of_bounds
  __syncthreads();
  y[threadIdx.x] = first[threadIdx.x / 2] + second[255 - threadIdx.x];
}
extern "C" void solve(const float* x, float* y) { flip<<<1, 256>>>(x, y); }
