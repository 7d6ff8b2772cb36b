//: solve(floats(64))
__global__ void flip(float* x) {
  extern __shared__ float s[];
  s[threadIdx.x] = x[threadIdx.x];  // fault: out_of_bounds
  __syncthreads();
  x[threadIdx.x] = s[63 - threadIdx.x];
}
extern "C" void solve(float* x) { flip<<<1, 64, 64>>>(x); }
