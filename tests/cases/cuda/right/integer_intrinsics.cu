//: x, y = ints(2**32, 32, dtype="u4") >> np.arange(32, dtype="u4"), junk(32, 6, dtype="u4")
//: solve(x, y)
//: expect(y, [[32 - v.bit_length(), int(f"{v:032b}"[::-1], 2), v * 2654435761 >> 32, int.from_bytes(v.to_bytes(4, "big"), "little"), (v << 7 | v >> 25) % 2**32, sum(v.to_bytes(4, "big"))] for v in x.tolist()])
#include <stdint.h>

__global__ void bits(const uint32_t* x, uint32_t* y) {
  uint32_t v = x[threadIdx.x];
  y += 6 * threadIdx.x;
  *y++ = __clz(v);
  *y++ = __brev(v);
  *y++ = __umulhi(v, 2654435761u);
  *y++ = __byte_perm(v, 0, 0x0123);
  *y++ = __funnelshift_l(v, v, 7);
  *y++ = __dp4a(v, 0x01010101u, 0u);
}
extern "C" void solve(const uint32_t* x, uint32_t* y) { bits<<<1, 32>>>(x, y); }
