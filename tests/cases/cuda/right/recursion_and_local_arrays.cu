//: x, y = ints(12, 40, 7), junk(40, dtype="i4")
//: solve(x, y, 40)
//: expect(y, np.int32([0, 1, 1, 2, 3, 5, 8, 13, 21, 34, 55, 89])[np.sort(x)[:, 3]])
__device__ __noinline__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

__device__ void insertion_sort(int* v, int n) {
  for (int i = 1; i < n; i++) {
    int key = v[i], j = i - 1;
    for (; j >= 0 && v[j] > key; j--) v[j + 1] = v[j];
    v[j + 1] = key;
  }
}

__global__ void medians(const int* x, int* y) {
  int v[7];
  memcpy(v, x + 7 * threadIdx.x, sizeof v);
  insertion_sort(v, 7);
  y[threadIdx.x] = fibonacci(v[3]);
}
extern "C" void solve(const int* x, int* y, int n) { medians<<<1, n>>>(x, y); }
