#include "tensor/check/rounding.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

namespace kgen::tensor {
namespace {

constexpr double kUnit = 0x1p-22;  // Of one float32 operation, with room for another formula.
constexpr double kHalfUnit = 0x1p-10;
constexpr double kLargestHalf = 65504;

double truth(bool holds) { return holds ? 1 : 0; }

double exact(Op op, Type type, double a, double b) {
  const auto whole = [](double value) { return static_cast<std::int64_t>(value); };
  switch (op) {
    case Op::Cast: return type == Type::Bool ? truth(a != 0) : is_float(type) ? a : std::trunc(a);
    case Op::Add: return a + b;
    case Op::Sub: return a - b;
    case Op::Mul: return a * b;
    case Op::Div: return a / b;
    case Op::FloorDiv: return std::floor(a / b);
    case Op::Mod: return a - std::floor(a / b) * b;
    case Op::Pow: return std::pow(a, b);
    case Op::Min: return std::min(a, b);
    case Op::Max: return std::max(a, b);
    case Op::Atan2: return std::atan2(a, b);
    case Op::And: return static_cast<double>(whole(a) & whole(b));
    case Op::Or: return static_cast<double>(whole(a) | whole(b));
    case Op::Xor: return static_cast<double>(whole(a) ^ whole(b));
    case Op::Not: return type == Type::Bool ? 1 - a : -a - 1;
    case Op::Less: return truth(a < b);
    case Op::LessEqual: return truth(a <= b);
    case Op::Greater: return truth(a > b);
    case Op::GreaterEqual: return truth(a >= b);
    case Op::Equal: return truth(a == b);
    case Op::NotEqual: return truth(a != b);
    case Op::Neg: return -a;
    case Op::Abs: return std::abs(a);
    case Op::Square: return a * a;
    case Op::Floor: return std::floor(a);
    case Op::Ceil: return std::ceil(a);
    case Op::Round: return std::nearbyint(a);
    case Op::Sqrt: return std::sqrt(a);
    case Op::Rsqrt: return 1 / std::sqrt(a);
    case Op::Exp: return std::exp(a);
    case Op::Expm1: return std::expm1(a);
    case Op::Log: return std::log(a);
    case Op::Log1p: return std::log1p(a);
    case Op::Sin: return std::sin(a);
    case Op::Cos: return std::cos(a);
    case Op::Tanh: return std::tanh(a);
    case Op::Sigmoid: return 1 / (1 + std::exp(-a));
    case Op::Erf: return std::erf(a);
    default: return NAN;
  }
}

// With so few bits, sums and products come out exact in any order. Ties and limits can then be tested.
bool is_coarse(double value) { return std::abs(value) < 16384 && value * 256 == static_cast<int>(value * 256); }

// What the operation itself may lose. A function near zero may be computed from one near 1, as expm1 from exp.
double own_error(Op op, double a, double b, double result) {
  if (a == 0 && result == 0) return 0;
  const double size = std::abs(result);
  switch (op) {
    case Op::Add:
    case Op::Sub: return is_coarse(a) && is_coarse(b) ? 0 : kUnit * (std::abs(a) + std::abs(b));
    case Op::Square:
    case Op::Mul:
      return result == 0 || (is_coarse(a) && is_coarse(b) && is_coarse(result)) ? 0 : kUnit * size + FLT_MIN;
    case Op::Cast: return std::abs(rounded_to(Type::Float32, result) - result);
    case Op::Div:
    case Op::Sqrt:
    case Op::Rsqrt: return kUnit * size + FLT_MIN;
    case Op::Sigmoid: return kUnit * (0.5 + size);
    case Op::Exp: return kUnit * size * (2 + std::min(std::abs(a), 100.0)) + FLT_MIN;
    case Op::Pow: return kUnit * size * (2 + std::abs(std::log(size + FLT_MIN))) + FLT_MIN;
    case Op::Sin:
    case Op::Cos: return kUnit * (2 + std::abs(a));
    default: return op == Op::Atan2 || op > Op::Exp ? kUnit * (1 + size) : 0;
  }
}

double inherited_error(Op op, Type type, Inexact a, Inexact b, double result) {
  if (a.error == 0 && b.error == 0) return 0;
  if (op == Op::Add || op == Op::Sub) return a.error + b.error;
  if (op == Op::Mul) return a.error * (std::abs(b.value) + b.error) + b.error * std::abs(a.value);
  if (op == Op::Equal || op == Op::NotEqual) return truth(std::abs(a.value - b.value) <= a.error + b.error);
  if (op == Op::Sin || op == Op::Cos) return a.error;
  if (op == Op::Div && b.error >= std::abs(b.value)) return HUGE_VAL;
  double error = 0;
  for (const double first : {a.value - a.error, a.value + a.error}) {
    for (const double second : {b.value - b.error, b.value + b.error}) {
      const double other = exact(op, type, op == Op::Sqrt ? std::max(first, 0.0) : first, second);
      if (std::isnan(other)) return HUGE_VAL;
      if (other != result) error = std::max(error, std::abs(other - result));
      if (b.error == 0) break;
    }
  }
  return error;
}

double limit_of(Type type) { return is_float(type) ? FLT_MAX / 16 : type == Type::Int32 ? 0x1p31 - 1 : 0x1p53; }

Inexact within_range(Type type, Inexact result) {
  if (!(std::abs(result.value) + result.error <= limit_of(type))) result.error = HUGE_VAL;
  return result;
}

}  // namespace

double rounded_to(Type type, double value) {
  if (type != Type::Float16) return type == Type::Float32 ? static_cast<float>(value) : value;
  const int step = std::max(std::ilogb(value == 0 ? 1 : value), -14) - 10;
  return std::isfinite(value) ? std::ldexp(std::nearbyint(std::ldexp(value, -step)), step) : value;
}

Inexact stored_as(Type type, Inexact result) {
  if (type != Type::Float16 || std::isinf(result.value)) return result;
  if (std::abs(result.value) + result.error > kLargestHalf) return {result.value, HUGE_VAL};
  if (result.error > 0 || rounded_to(type, result.value) != result.value)
    result.error += kHalfUnit * std::abs(result.value) + 0x1p-24;
  return result;
}

Inexact mapped(Op op, Type type, Inexact first, Inexact second, Inexact third) {
  if (op == Op::Where) {
    const Inexact chosen = first.value != 0 ? second : third;
    if (first.error == 0) return chosen;
    return within_range(type, {chosen.value, std::abs(second.value - third.value) + second.error + third.error});
  }
  if (std::isinf(first.error) || std::isinf(second.error)) return {0, HUGE_VAL};
  const double value = exact(op, type, first.value, second.value);
  // A mask's infinity passes through exactly.
  if (std::isinf(value) && (std::isinf(first.value) || std::isinf(second.value))) return {value, 0};
  const double own = is_float(type) ? own_error(op, first.value, second.value, value) : 0;
  return within_range(type, {value, own + inherited_error(op, type, first, second, value)});
}

// A minimum is the maximum of the negated terms.
void Fold::take_extreme(Inexact term) {
  if (op_ == Op::Min || op_ == Op::ArgMin) term.value = -term.value;
  if (count_ == 0) {
    total_ = term;
    best_rival_ = {-HUGE_VAL, 0};
    return;
  }
  if (term.value > total_.value) {
    std::swap(term, total_);
    best_place_ = count_;
  }
  if (std::pair(term.value + term.error, term.error) >
      std::pair(best_rival_.value + best_rival_.error, best_rival_.error))
    best_rival_ = term;
}

void Fold::take(Inexact term) {
  if (std::isinf(term.error)) term.value = 0;
  if (op_ == Op::Add || op_ == Op::Mean) {
    total_ = {total_.value + term.value, total_.error + term.error};
    magnitude_ += std::abs(term.value);
    is_exact_ = is_exact_ && is_coarse(term.value);
  } else if (op_ == Op::Mul) {
    total_ = count_ == 0 ? term : mapped(Op::Mul, type_, total_, term, {});
    magnitude_ += std::abs(std::log(std::abs(term.value) + truth(term.value == 0)));
  } else {
    take_extreme(term);
  }
  ++count_;
}

Inexact Fold::result() const {
  if (op_ == Op::Add || op_ == Op::Mean) {
    // Errors mostly cancel, but those of a long run of like terms add up.
    const double growth = 1 + std::sqrt(count_) / 2 + count_ / 16.0;
    const bool loses = is_float(type_) && (op_ == Op::Mean || !is_exact_ || !is_coarse(std::floor(magnitude_)));
    const double divisor = op_ == Op::Mean ? count_ : 1;
    const double unit = kUnit * growth + (type_ == Type::Float16 ? kHalfUnit / 2 : 0);
    const double error = total_.error + (loses ? unit * magnitude_ : 0);
    return within_range(type_, {total_.value / divisor, error / divisor});
  }
  // In another order, some of the factors alone could overflow.
  if (op_ == Op::Mul)
    return magnitude_ + std::log(std::abs(total_.value) + FLT_MIN) > 160 ? Inexact{0, HUGE_VAL} : total_;
  const double reach = best_rival_.value + best_rival_.error - total_.value;
  if (op_ == Op::ArgMin || op_ == Op::ArgMax) {
    const bool is_close = total_.error + best_rival_.error > 0 && reach + total_.error >= 0;
    return {static_cast<double>(best_place_), is_close ? count_ : 0.0};
  }
  return {op_ == Op::Min ? -total_.value : total_.value, reach > total_.error ? reach : total_.error};
}

}  // namespace kgen::tensor
