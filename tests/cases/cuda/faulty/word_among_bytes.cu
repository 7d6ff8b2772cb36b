//: solve(ints(256, 200, dtype="u1"))
__global__ void clear(unsigned char* rgb) {
  *(unsigned*)(rgb + 6 * threadIdx.x) = 0;  // fault: misaligned
}
extern "C" void solve(unsigned char* rgb) { clear<<<1, 32>>>(rgb); }
