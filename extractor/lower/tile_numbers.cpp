#include "extractor/lower/tile_numbers.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

namespace kgen::lower {
namespace {

double integer_length(std::span<const ir::Number> bounds, Scalar scalar) {
  std::vector<Integer> values;
  for (const ir::Number& bound : bounds) {
    const double real = to_double(bound);
    if (real != std::trunc(real) || std::abs(real) > 0x1p64) return 0;
    values.push_back(std::holds_alternative<Integer>(bound) ? std::get<Integer>(bound) : static_cast<Integer>(real));
    if (values.back() < lowest(scalar) || values.back() > highest(scalar)) return 0;
  }
  const Integer step = values[2];
  if (step == 0) return 0;
  const Integer length = (values[1] - values[0] + step + (step > 0 ? -1 : 1)) / step;
  return static_cast<double>(std::max(length, Integer{0}));
}

}  // namespace

Integer highest(Scalar scalar) {
  return (Integer{1} << (8 * size_in_bytes(scalar) - (is_unsigned(scalar) ? 0 : 1))) - 1;
}

double rounded_to(Scalar scalar, double value) {
  if (scalar == Scalar::Float64) return value;
  const auto single = static_cast<float>(value);
  return scalar == Scalar::Float16 ? static_cast<float>(static_cast<_Float16>(single)) : single;
}

double arange_length(std::span<const ir::Number> bounds, Scalar scalar) {
  if (!is_float(scalar)) return integer_length(bounds, scalar);
  const double start = rounded_to(scalar, to_double(bounds[0]));
  const double stop = rounded_to(scalar, to_double(bounds[1]));
  const double step = rounded_to(scalar, to_double(bounds[2]));
  const double quotient = rounded_to(scalar, (stop - start) / step);
  if (!std::isfinite(step) || !std::isfinite(quotient) || !(step > 0 ? start < stop : start > stop)) return 0;
  return std::max(1.0, std::ceil(quotient));
}

std::optional<ir::Number> identity_of(std::string_view builtin, Scalar scalar) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  if (builtin == "add") return Integer{0};
  if (builtin == "mul") return Integer{1};
  if (builtin == "min") return is_float(scalar) ? ir::Number(kInfinity) : highest(scalar);
  if (builtin == "max") return is_float(scalar) ? ir::Number(-kInfinity) : lowest(scalar);
  return std::nullopt;
}

}  // namespace kgen::lower
