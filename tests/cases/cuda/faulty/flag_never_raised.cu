//: solve(zeros(2, dtype="i4"))
__global__ void wait(int* flags) {
  while (atomicAdd(flags, 0) == 0) {}  // fault: timeout
  flags[1] = 1;
}
extern "C" void solve(int* flags) { wait<<<1, 1>>>(flags); }
