//: solve(floats(32), junk(1))
__global__ void sum(const float* x, float* total) { atomicAdd(total, x[threadIdx.x]); }
extern "C" void solve(const float* x, float* total) {
  *total = 0.0f;  // fault: host_reads_device
  sum<<<1, 32>>>(x, total);
}
