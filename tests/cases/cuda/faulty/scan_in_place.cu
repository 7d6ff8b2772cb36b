//: solve(ints(9, 64) + 1)
__global__ void scan(int* x) {
  __shared__ int s[64];
  int t = threadIdx.x;
  s[t] = x[t];
  for (int d = 1; d < 64; d *= 2) {
    __syncthreads();
    if (t >= d) s[t] += s[t - d];  // fault: race
  }
  x[t] = s[t];
}
extern "C" void solve(int* x) { scan<<<1, 64>>>(x); }
