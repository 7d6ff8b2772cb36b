#include "extractor/run/c_runtime.h"

#include <cmath>
#include <cstdlib>
#include <cstring>

namespace kgen::run {
namespace {

// What a kernel prints is no part of its result.
int discard_text(const char*, ...) { return 0; }

template <typename From, typename To>
To convert(From value) {
  return static_cast<To>(value);
}

}  // namespace

// The float and double forms of a function in math.h, with Real in the signature standing for either.
#define KGEN_MATH(name, ...)                                              \
  {                                                                       \
    using Real = float;                                                   \
    symbols.push_back(runtime_symbol<__VA_ARGS__>(#name "f", ::name##f)); \
  }                                                                       \
  {                                                                       \
    using Real = double;                                                  \
    symbols.push_back(runtime_symbol<__VA_ARGS__>(#name, ::name));        \
  }
#define KGEN_UNARY(name) KGEN_MATH(name, Real(Real));
#define KGEN_BINARY(name) KGEN_MATH(name, Real(Real, Real));

std::vector<RuntimeSymbol> c_runtime() {
  std::vector<RuntimeSymbol> symbols = {
      runtime_symbol("memcpy", ::memcpy),
      runtime_symbol("memmove", ::memmove),
      runtime_symbol("memset", ::memset),
      runtime_symbol("memcmp", ::memcmp),
      runtime_symbol<int(int)>("abs", ::abs),
      runtime_symbol("llabs", ::llabs),
      runtime_symbol("printf", discard_text),
      runtime_symbol("puts", discard_text),
      runtime_symbol("putchar", discard_text),
      runtime_symbol(
          "_wp_isfinite", +[](double x) -> int { return std::isfinite(x); }),
      runtime_symbol(
          "_wp_isnan", +[](double x) -> int { return std::isnan(x); }),
      runtime_symbol(
          "_wp_isinf", +[](double x) -> int { return std::isinf(x); }),
      runtime_symbol("__extendhfsf2", convert<_Float16, float>),
      runtime_symbol("__extendhfdf2", convert<_Float16, double>),
      runtime_symbol("__truncsfhf2", convert<float, _Float16>),
      runtime_symbol("__truncdfhf2", convert<double, _Float16>),
      runtime_symbol(
          "__powisf2", +[](float x, int n) { return __builtin_powif(x, n); }),
      runtime_symbol(
          "__powidf2", +[](double x, int n) { return __builtin_powi(x, n); }),
  };
  // clang-format off
  KGEN_UNARY(sin) KGEN_UNARY(cos) KGEN_UNARY(tan) KGEN_UNARY(asin) KGEN_UNARY(acos) KGEN_UNARY(atan)
  KGEN_UNARY(sinh) KGEN_UNARY(cosh) KGEN_UNARY(tanh) KGEN_UNARY(asinh) KGEN_UNARY(acosh) KGEN_UNARY(atanh)
  KGEN_UNARY(exp) KGEN_UNARY(exp2) KGEN_UNARY(exp10) KGEN_UNARY(expm1) KGEN_UNARY(erf) KGEN_UNARY(erfc)
  KGEN_UNARY(log) KGEN_UNARY(log2) KGEN_UNARY(log10) KGEN_UNARY(log1p) KGEN_UNARY(sqrt) KGEN_UNARY(cbrt)
  KGEN_UNARY(fabs) KGEN_UNARY(floor) KGEN_UNARY(ceil) KGEN_UNARY(trunc) KGEN_UNARY(round) KGEN_UNARY(roundeven)
  KGEN_UNARY(rint) KGEN_UNARY(nearbyint)
  KGEN_BINARY(pow) KGEN_BINARY(fmod) KGEN_BINARY(atan2) KGEN_BINARY(hypot) KGEN_BINARY(fmin) KGEN_BINARY(fmax)
  KGEN_BINARY(copysign)
      // clang-format on
      KGEN_MATH(fma, Real(Real, Real, Real));
  KGEN_MATH(ldexp, Real(Real, int));
  KGEN_MATH(sincos, void(Real, Real*, Real*));
  return symbols;
}

}  // namespace kgen::run
