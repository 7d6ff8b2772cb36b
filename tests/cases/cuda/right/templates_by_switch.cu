//: x, y = floats(300, dtype="f8"), junk(300, dtype="f8")
//: solve(x, y, 300, 1)
//: expect(y, np.where(x > 0, x, 0.01 * x), 1e-12)
#include <type_traits>

enum class Act { Relu, Leaky };

template <typename T, Act A, unsigned BLOCK = 128>
__global__ void activate(const T* x, T* y, int n) {
  static_assert(std::is_floating_point<T>::value, "floats only");
  const int i = blockIdx.x * BLOCK + threadIdx.x;
  if (i >= n) return;
  if constexpr (A == Act::Relu) y[i] = x[i] > T(0) ? x[i] : T(0);
  else y[i] = x[i] > T(0) ? x[i] : T(0.01) * x[i];
}

extern "C" void solve(const double* x, double* y, int n, int kind) {
  auto kernel = kind == 0 ? activate<double, Act::Relu> : activate<double, Act::Leaky>;
  kernel<<<(n + 127) / 128, 128>>>(x, y, n);
}
