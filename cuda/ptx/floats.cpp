// Float arithmetic of every width, done in doubles and rounded once more. What a GPU approximates is exact here.
#include <algorithm>
#include <bit>
#include <cfenv>
#include <cmath>

#include "cuda/ptx/step.h"

namespace kgen::cuda::ptx {
namespace {

struct Format {
  int exponent;
  int mantissa;

  int bias() const { return (1 << (exponent - 1)) - 1; }
  Word infinity() const { return low_bits(~Word{0}, exponent) << mantissa; }
};

Format format_of(Type type) {
  if (type.kind == Type::BrainFloat) return {8, 7};
  if (type.kind == Type::TensorFloat) return {8, 10};
  return type.bits == 16 ? Format{5, 10} : Format{8, 23};
}

double power_of_two(int exponent) { return std::bit_cast<double>(static_cast<Word>(exponent + 1023) << 52); }

double to_integer(double value, Rounding rounding) {
  switch (rounding) {
    case Rounding::Zero: return std::trunc(value);
    case Rounding::Down: return std::floor(value);
    case Rounding::Up: return std::ceil(value);
    case Rounding::Away: return std::round(value);
    default: return std::rint(value);
  }
}

// Rounding twice in one direction is rounding once.
template <typename Function>
double rounded(Rounding rounding, Function compute) {
  if (rounding == Rounding::Nearest || rounding == Rounding::Away) return compute();
  std::fesetround(rounding == Rounding::Zero ? FE_TOWARDZERO : rounding == Rounding::Down ? FE_DOWNWARD : FE_UPWARD);
  const volatile double result = compute();
  std::fesetround(FE_TONEAREST);
  return result;
}

double flushed(const Step& step, double value, Type type) {
  if (!step.instruction.flushes) return value;
  const double least = power_of_two(type.bits == 64 ? -1022 : 1 - format_of(type).bias());
  return std::abs(value) < least ? std::copysign(0.0, value) : value;
}

double lane_of(const Step& step, std::size_t index, Type type, unsigned lane) {
  return flushed(step, decode(step.in(index, type) >> lane * type.bits, type), type);
}

Word finished(const Step& step, double value, Type type) {
  const Instruction& instruction = step.instruction;
  if (instruction.saturates) value = value > 0 ? std::min(value, 1.0) : 0;
  if (instruction.modifiers.size() > 2 && step.has("relu") && value < 0) value = 0;
  const Word bits = encode(flushed(step, value, type), type, instruction.rounding);
  const bool overflows = instruction.modifiers.size() > 3 && step.has("satfinite") && std::isinf(decode(bits, type));
  return overflows ? encode(std::copysign(1e300, value), type, Rounding::Zero) : bits;
}

template <typename Function>
void each_lane(const Step& step, Function compute) {
  const Type type = step.type();
  if (step.instruction.types.size() != 1) step.refuse();
  Word result = 0;
  for (unsigned lane = 0; lane < type.lanes; ++lane) {
    const auto input = [&](std::size_t index) { return index < step.count() ? lane_of(step, index, type, lane) : 0; };
    const volatile double a = input(1);
    const double b = input(2);
    const double c = input(3);
    result |= finished(step, rounded(step.instruction.rounding, [&] { return compute(a, b, c); }), type)
              << lane * type.bits;
  }
  step.out(result);
}

void multiply_add(Step& step) {
  const bool is_single = step.type().bits == 32;
  each_lane(step, [&](double a, double b, double c) -> double {
    if (is_single) return std::fmaf(static_cast<float>(a), static_cast<float>(b), static_cast<float>(c));
    return step.type().bits == 64 ? std::fma(a, b, c) : a * b + c;
  });
}

void extremum(Step& step) {
  if (step.has("xorsign") || step.count() > 3) step.refuse();
  const bool is_min = step.instruction.name == "min";
  each_lane(step, [&](double a, double b, double) {
    if (std::isnan(a) || std::isnan(b)) return step.has("NaN") ? a + b : std::isnan(a) ? b : a;
    return (a == b ? std::signbit(a) : a < b) == is_min ? a : b;
  });
}

bool lane_holds(const Step& step, Type type, unsigned lane) {
  if (!type.is_float()) step.refuse();
  const double a = lane_of(step, 1, type, lane);
  const double b = lane_of(step, 2, type, lane);
  return compares(step, a < b, a == b, std::isunordered(a, b));
}

void set_predicates(Step& step) {
  const bool first = lane_holds(step, step.type(), 0);
  step.out_pair(first ? 1 : 0, kPredicate, step.type().lanes == 2 ? lane_holds(step, step.type(), 1) : !first);
}

void set(Step& step) {
  const Type to = step.type(0);
  const Type from = step.type(1);
  const unsigned bits = to.bytes() * 8 / from.lanes;
  Word result = 0;
  for (unsigned lane = 0; lane < from.lanes; ++lane) {
    if (lane_holds(step, from, lane))
      result |= (to.is_float() ? encode(1, to) : low_bits(~Word{0}, bits)) << lane * bits;
  }
  step.out(result);
}

Word saturated(double value, Type type) {
  const bool is_signed = type.kind == Type::Signed;
  if (std::isnan(value)) return type.bits == 64 ? Word{1} << 63 : 0;
  const double end = power_of_two(static_cast<int>(type.bits) - (is_signed ? 1 : 0));
  if (value >= end) return low_bits(~Word{0}, type.bits - (is_signed ? 1 : 0));
  return is_signed ? static_cast<Word>(static_cast<std::int64_t>(std::max(value, -end)))
                   : static_cast<Word>(std::max(value, 0.0));
}

void convert(Step& step) {
  const Instruction& instruction = step.instruction;
  const Type to = step.type(0);
  const Type from = step.type(1);
  if (instruction.types.size() != 2 || from.lanes != 1) step.refuse();
  Word result = 0;
  for (unsigned lane = 0; lane < to.lanes; ++lane) {
    const volatile Word bits = step.in(to.lanes - lane, from);
    double value = from.is_float() ? lane_of(step, to.lanes - lane, from, 0) : rounded(instruction.rounding, [&] {
      if (to.bits == 32)
        return from.kind == Type::Signed ? double{static_cast<float>(static_cast<std::int64_t>(bits))}
                                         : double{static_cast<float>(bits)};
      return from.kind == Type::Signed ? static_cast<double>(static_cast<std::int64_t>(bits))
                                       : static_cast<double>(bits);
    });
    if (instruction.to_integer) value = to_integer(value, instruction.rounding);
    result |= (to.is_float() ? finished(step, value, to) : saturated(value, to)) << lane * to.bits;
  }
  step.out(result);
}

void test_class(Step& step) {
  const double value = decode(step.in(1), step.type());
  const bool is_small = value != 0 && std::abs(value) < power_of_two(step.type().bits == 64 ? -1022 : -126);
  const bool holds = step.has("finite")       ? std::isfinite(value)
                     : step.has("infinite")   ? std::isinf(value)
                     : step.has("number")     ? !std::isnan(value)
                     : step.has("notanumber") ? std::isnan(value)
                     : step.has("subnormal")  ? is_small
                                              : std::isfinite(value) && !is_small;
  step.out(holds ? 1 : 0, kPredicate);
}

}  // namespace

double decode(Word bits, Type type) {
  if (type.bits == 64) return std::bit_cast<double>(bits);
  if (type.kind == Type::TensorFloat) bits &= ~Word{0x1fff};
  if (type.kind == Type::BrainFloat) bits <<= 16;
  if (type.bits == 32 || type.kind == Type::BrainFloat) return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  const int exponent = static_cast<int>(bits >> 10 & 31);
  const auto mantissa = static_cast<double>(bits & 1023);
  const double size = exponent == 31
                          ? (mantissa == 0 ? HUGE_VAL : std::nan(""))
                          : (mantissa + (exponent > 0 ? 1024 : 0)) * power_of_two(std::max(exponent, 1) - 25);
  return (bits & 0x8000) != 0 ? -size : size;
}

Word encode(double value, Type type, Rounding rounding) {
  if (type.bits == 64) return std::bit_cast<Word>(value);
  const Format format = format_of(type);
  const unsigned padding = type.bits - 1 - format.exponent - format.mantissa;
  if (std::isnan(value)) return low_bits(~Word{0}, type.bits - 1);
  const Word sign = std::signbit(value) ? Word{1} << (type.bits - 1) : 0;
  if (std::isinf(value)) return sign | format.infinity() << padding;
  const int exponent = std::max(static_cast<int>(std::bit_cast<Word>(value) >> 52 & 0x7ff) - 1023, 1 - format.bias());
  const double steps = std::abs(to_integer(value * power_of_two(format.mantissa - exponent), rounding));
  const Word bits = (static_cast<Word>(exponent + format.bias() - 1) << format.mantissa) + static_cast<Word>(steps);
  const bool stays_finite = rounding == Rounding::Zero || rounding == (value < 0 ? Rounding::Up : Rounding::Down);
  return sign | std::min(bits, format.infinity() - (stays_finite ? 1 : 0)) << padding;
}

#define KGEN_FLOAT(name, result)                                                                             \
  {name, [](Step& step) {                                                                                    \
     each_lane(step, []([[maybe_unused]] double a, [[maybe_unused]] double b, double) { return (result); }); \
   }}

const Table& float_instructions() {
  // clang-format off
  static const Table table = {
      KGEN_FLOAT("add", a + b), KGEN_FLOAT("sub", a - b), KGEN_FLOAT("mul", a * b), KGEN_FLOAT("div", a / b),
      KGEN_FLOAT("neg", -a), KGEN_FLOAT("abs", std::abs(a)), KGEN_FLOAT("copysign", std::copysign(b, a)),
      KGEN_FLOAT("rcp", 1 / a), KGEN_FLOAT("sqrt", std::sqrt(a)), KGEN_FLOAT("rsqrt", 1 / std::sqrt(a)),
      KGEN_FLOAT("sin", std::sin(a)), KGEN_FLOAT("cos", std::cos(a)), KGEN_FLOAT("tanh", std::tanh(a)),
      KGEN_FLOAT("ex2", std::exp2(a)), KGEN_FLOAT("lg2", std::log2(a)),
      {"fma", multiply_add}, {"mad", multiply_add}, {"min", extremum}, {"max", extremum},
      {"setp", set_predicates}, {"set", set}, {"cvt", convert}, {"testp", test_class},
  };
  // clang-format on
  return table;
}

}  // namespace kgen::cuda::ptx
