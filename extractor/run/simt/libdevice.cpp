#include <algorithm>
#include <bit>
#include <boost/math/special_functions/erf.hpp>
#include <cmath>
#include <limits>
#include <numbers>
#include <string>

#include "extractor/run/c_runtime.h"
#include "extractor/run/simt/gpu_runtime.h"

namespace kgen::run::simt {
namespace {

namespace policies = boost::math::policies;

// NaN outside the domain and infinity at its ends, where Boost would throw.
using Quiet =
    policies::policy<policies::domain_error<policies::ignore_error>, policies::overflow_error<policies::ignore_error>>;

template <typename Function>
RuntimeSymbol nv(const std::string& name, Function* function) {
  return runtime_symbol("__nv_" + name, function);
}

// Those that the C library lacks. The float form of each ends in "f".
template <typename Real>
void add_real_functions(std::vector<RuntimeSymbol>& symbols, const std::string& suffix) {
  // clang-format off
  symbols.insert(symbols.end(), {
      nv("rsqrt" + suffix, +[](Real x) { return 1 / std::sqrt(x); }),
      nv("rcbrt" + suffix, +[](Real x) { return 1 / std::cbrt(x); }),
      nv("powi" + suffix, +[](Real x, int n) -> Real { return std::pow(x, n); }),
      nv("sinpi" + suffix, +[](Real x) -> Real { return std::sin(x * std::numbers::pi); }),
      nv("cospi" + suffix, +[](Real x) -> Real { return std::cos(x * std::numbers::pi); }),
      nv("normcdf" + suffix, +[](Real x) -> Real { return std::erfc(-x / std::numbers::sqrt2) / 2; }),
      nv("erfinv" + suffix, +[](Real x) -> Real { return boost::math::erf_inv(double{x}, Quiet()); }),
      nv("erfcinv" + suffix, +[](Real x) -> Real { return boost::math::erfc_inv(double{x}, Quiet()); }),
  });
  const std::string letter = suffix.empty() ? "d" : suffix;
  symbols.insert(symbols.end(), {
      nv("isnan" + letter, +[](Real x) -> int { return std::isnan(x); }),
      nv("isinf" + letter, +[](Real x) -> int { return std::isinf(x); }),
      nv("signbit" + letter, +[](Real x) -> int { return std::signbit(x); }),
      nv(suffix.empty() ? "isfinited" : "finitef", +[](Real x) -> int { return std::isfinite(x); }),
      nv(letter + "add_rn", +[](Real x, Real y) { return x + y; }),
      nv(letter + "sub_rn", +[](Real x, Real y) { return x - y; }),
      nv(letter + "mul_rn", +[](Real x, Real y) { return x * y; }),
      nv(letter + "div_rn", +[](Real x, Real y) { return x / y; }),
      nv(letter + "rcp_rn", +[](Real x) { return 1 / x; }),
      nv(letter + "sqrt_rn", +[](Real x) { return std::sqrt(x); }),
  });
  // clang-format on
}

// The 64-bit form of each has "ll" in its name.
template <typename Signed>
void add_integer_functions(std::vector<RuntimeSymbol>& symbols, const std::string& ll) {
  using Bits = std::make_unsigned_t<Signed>;
  // clang-format off
  symbols.insert(symbols.end(), {
      nv(ll + "min", +[](Signed x, Signed y) { return std::min(x, y); }),
      nv(ll + "max", +[](Signed x, Signed y) { return std::max(x, y); }),
      nv("u" + ll + "min", +[](Bits x, Bits y) { return std::min(x, y); }),
      nv("u" + ll + "max", +[](Bits x, Bits y) { return std::max(x, y); }),
      nv("popc" + ll, +[](Bits x) { return std::popcount(x); }),
      nv("clz" + ll, +[](Bits x) { return std::countl_zero(x); }),
      nv("ffs" + ll, +[](Bits x) { return x == 0 ? 0 : std::countr_zero(x) + 1; }),
  });
  // clang-format on
}

// A GPU's conversions saturate, and make zero of NaN.
template <typename Whole>
Whole saturated(double value) {
  using Limits = std::numeric_limits<Whole>;
  if (std::isnan(value)) return 0;
  if (value >= static_cast<double>(Limits::max())) return Limits::max();
  return value <= static_cast<double>(Limits::min()) ? Limits::min() : static_cast<Whole>(value);
}

template <typename Real, typename Whole>
void add_conversions(std::vector<RuntimeSymbol>& symbols, const std::string& name) {
  // clang-format off
  symbols.insert(symbols.end(), {
      nv(name + "_rd", +[](Real x) { return saturated<Whole>(std::floor(x)); }),
      nv(name + "_ru", +[](Real x) { return saturated<Whole>(std::ceil(x)); }),
      nv(name + "_rn", +[](Real x) { return saturated<Whole>(std::nearbyint(x)); }),
      nv(name + "_rz", +[](Real x) { return saturated<Whole>(x); }),
  });
  // clang-format on
}

template <typename Whole>
void add_conversions_to(std::vector<RuntimeSymbol>& symbols, const std::string& name) {
  add_conversions<float, Whole>(symbols, "float2" + name);
  add_conversions<double, Whole>(symbols, "double2" + name);
}

template <typename From, typename To>
To same_bits(From value) {
  return std::bit_cast<To>(value);
}

}  // namespace

std::vector<RuntimeSymbol> libdevice() {
  std::vector<RuntimeSymbol> symbols = {
      nv("float_as_int", same_bits<float, std::int32_t>),
      nv("float_as_uint", same_bits<float, std::uint32_t>),
      nv("int_as_float", same_bits<std::int32_t, float>),
      nv("uint_as_float", same_bits<std::uint32_t, float>),
      nv("double_as_longlong", same_bits<double, std::int64_t>),
      nv("longlong_as_double", same_bits<std::int64_t, double>),
      nv(
          "fast_fdividef", +[](float x, float y) { return x / y; }),
      nv(
          "saturatef", +[](float x) { return std::fmin(std::fmax(x, 0.0F), 1.0F); }),
  };
  for (const RuntimeSymbol& symbol : c_runtime()) {
    symbols.push_back({"__nv_" + symbol.name, symbol.address});
    symbols.push_back({"__nv_fast_" + symbol.name, symbol.address});
  }
  add_real_functions<float>(symbols, "f");
  add_real_functions<double>(symbols, "");
  add_integer_functions<std::int32_t>(symbols, "");
  add_integer_functions<std::int64_t>(symbols, "ll");
  add_conversions_to<std::int32_t>(symbols, "int");
  add_conversions_to<std::uint32_t>(symbols, "uint");
  add_conversions_to<std::int64_t>(symbols, "ll");
  add_conversions_to<std::uint64_t>(symbols, "ull");
  return symbols;
}

}  // namespace kgen::run::simt
