//: solve(junk(8))
__constant__ float weights[4] = {1, 2, 3, 4};
__global__ void spread(float* y) {
  y[threadIdx.x] = weights[threadIdx.x];  // fault: out_of_bounds
}
extern "C" void solve(float* y) { spread<<<1, 8>>>(y); }
