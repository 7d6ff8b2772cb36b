// Threads that write different bytes of one word do not race.
//: text = ints(128, 501, dtype="u1")
//: solve(text, 501)
//: expect(text, np.frombuffer(text.tobytes().upper(), "u1"))
__global__ void upper(char* s, int n) {
  __shared__ char staged[128];
  int i = blockIdx.x * 128 + threadIdx.x;
  staged[threadIdx.x] = i < n ? s[i] : 0;
  char c = staged[threadIdx.x];
  if (c >= 'a' && c <= 'z') s[i] = c - 32;
}
extern "C" void solve(char* s, int n) { upper<<<(n + 127) / 128, 128>>>(s, n); }
