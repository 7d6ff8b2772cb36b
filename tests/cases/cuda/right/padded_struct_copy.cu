//: x, y = floats(64), junk(64, dtype="f8")
//: solve(x, y)
//: expect(y, np.abs(x[::-1]))
struct Tagged { char negative; double value; };

__global__ void pack(const float* x, Tagged* items) {
  Tagged item;
  item.negative = x[threadIdx.x] < 0;
  item.value = x[threadIdx.x];
  items[threadIdx.x] = item;
}

__global__ void unpack(const Tagged* items, double* y) {
  Tagged item = items[63 - threadIdx.x];
  y[threadIdx.x] = item.negative ? -item.value : item.value;
}

extern "C" void solve(const float* x, double* y) {
  Tagged* items = nullptr;
  cudaMalloc(&items, 64 * sizeof(Tagged));
  pack<<<1, 64>>>(x, items);
  unpack<<<1, 64>>>(items, y);
  cudaFree(items);
}
