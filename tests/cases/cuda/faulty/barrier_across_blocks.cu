//: solve(floats(128))
__global__ void flip(float* x) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float v = x[127 - i];  // other
  __syncthreads();
  x[i] = v;  // fault: race
}
extern "C" void solve(float* x) { flip<<<2, 64>>>(x); }
