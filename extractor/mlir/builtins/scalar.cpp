// Operators, and functions of scalars. Most take vectors too, component by component.

#include <limits>
#include <numbers>

#include "extractor/mlir/builtins/library.h"

namespace kgen::mlir {
namespace {

using enum Relation;

Value clamp(Value x, Value low, Value high) { return min(max(low, x), high); }
Value unit_clamped(Value x) { return clamp(x, like(x, -1), like(x, 1)); }
Value infinity(Value x) { return like(x, std::numeric_limits<Number>::infinity()); }

Value extreme(Binary op, Arguments a) {
  if (a.size() == 2) return binary(op, a[0], a[1]);
  const Ty& type = a[0].type;
  return reduce(std::string(op == Binary::Min ? "min" : "max") + (type.is_real()     ? "numf"
                                                                  : type.is_signed() ? "si"
                                                                                     : "ui"),
                a[0]);
}

// The first component that equals the extreme, which passes over NaNs.
Value position_of_extreme(Binary op, Value vector) {
  const Value best = extreme(op, {&vector, 1});
  const auto number = [&](int position) { return vector.builder->constant({Scalar::UInt32}, position); };
  Value found = number(0);
  for (int position = vector.type.rows - 1; position >= 0; --position) {
    found = select(compare(Equal, component(vector, position), best), number(position), found);
  }
  return found;
}

// An integer division rounds towards zero, which is one too high where the remainder's sign is not the divisor's.
Value floored_quotient(Value left, Value right) {
  const Value quotient = left / right;
  if (left.type.is_real()) return math("math.floor", {quotient});
  const Builder& builder = *left.builder;
  if (!left.type.is_signed() || (builder.is_never_negative(left) && builder.is_never_negative(right))) return quotient;
  const Value remainder = left % right;
  const Value is_above = compare(Greater, remainder, 0);
  const Value is_below = compare(Less, remainder, 0);
  return quotient - convert(select(compare(Less, right, 0), is_above, is_below), left.type);
}

Value smoothstep(Arguments a) {
  const Value offset = a[2] - a[0];
  const Value t = clamp(offset / (a[1] - a[0]), like(offset, 0), like(offset, 1)).suggest("t");
  const Value square = t * t;
  return square * (3.0 - 2.0 * t);
}

Value lerp(Arguments a) {
  const Value first = a[0] * (1.0 - a[2]);
  return first + a[1] * a[2];
}

Value wrap_index(Value index, Value extent) {
  const Value from_start = convert(index, Ty::index()).suggest("from_start");
  return select(compare(Less, index, 0).suggest("is_negative"), (from_start + extent).suggest("from_end"), from_start);
}

#define KGEN_MATH(name, op) {name, KGEN_RECIPE(math("math." op, {a.begin(), a.end()}))}

constexpr Recipe kScalarRecipes[] = {
    {"add", KGEN_RECIPE(a[0] + a[1])},
    {"sub", KGEN_RECIPE(a[0] - a[1])},
    {"cw_mul", KGEN_RECIPE(a[0] * a[1])},
    {"div", KGEN_RECIPE(a[0] / a[1])},
    {"approx_div", KGEN_RECIPE(a[0] / a[1])},
    {"cw_div", KGEN_RECIPE(a[0] / a[1])},
    {"floordiv", KGEN_RECIPE(floored_quotient(a[0], a[1]))},
    {"mod", KGEN_RECIPE(a[0] % a[1])},
    {"pos", KGEN_RECIPE(a[0])},
    {"value", KGEN_RECIPE(a[0])},
    // Warp subtracts a scalar from zero, so that the negative of 0.0 is 0.0.
    {"neg", KGEN_RECIPE(a[0].type.is_vector() || (a[0].is_constant() && !a[0].is(0)) ? -a[0] : 0.0 - a[0])},
    {"bit_and", KGEN_RECIPE(a[0] & a[1])},
    {"bit_or", KGEN_RECIPE(a[0] | a[1])},
    {"bit_xor", KGEN_RECIPE(a[0] ^ a[1])},
    {"lshift", KGEN_RECIPE(a[0] << a[1])},
    {"rshift", KGEN_RECIPE(a[0] >> a[1])},
    {"invert", KGEN_RECIPE(a[0] ^ -1.0)},

    {"min", KGEN_RECIPE(extreme(Binary::Min, a))},
    {"max", KGEN_RECIPE(extreme(Binary::Max, a))},
    {"argmin", KGEN_RECIPE(position_of_extreme(Binary::Min, a[0])), "v"},
    {"argmax", KGEN_RECIPE(position_of_extreme(Binary::Max, a[0])), "v"},
    {"clamp", KGEN_RECIPE(clamp(a[0], a[1], a[2]))},
    {"abs", KGEN_RECIPE(abs(a[0]))},
    {"sign", KGEN_RECIPE(select(compare(Less, a[0], 0), like(a[0], -1), like(a[0], 1)))},
    {"step", KGEN_RECIPE(convert(compare(Less, a[0], 0), a[0].type))},
    {"nonzero", KGEN_RECIPE(convert(compare(NotEqual, a[0], 0), a[0].type))},
    {"frac", KGEN_RECIPE(a[0] - math("math.trunc", {a[0]}))},
    {"degrees", KGEN_RECIPE(a[0] * (180 / std::numbers::pi))},
    {"radians", KGEN_RECIPE(a[0] * (std::numbers::pi / 180))},
    {"lerp", KGEN_RECIPE(lerp(a))},
    {"smoothstep", KGEN_RECIPE(smoothstep(a)), "low high x"},
    {"isnan", KGEN_RECIPE(reduce("or", compare(NotEqual, a[0], a[0])))},
    {"isinf", KGEN_RECIPE(reduce("or", compare(Equal, abs(a[0]), infinity(a[0]))))},
    {"isfinite", KGEN_RECIPE(reduce("and", compare(Less, abs(a[0]), infinity(a[0]))))},
    {"wrap_index", KGEN_RECIPE(wrap_index(a[0], a[1])), "index extent"},

    {"asin", KGEN_RECIPE(math("math.asin", {unit_clamped(a[0])}))},
    {"acos", KGEN_RECIPE(math("math.acos", {unit_clamped(a[0])}))},
    KGEN_MATH("sin", "sin"),
    KGEN_MATH("cos", "cos"),
    KGEN_MATH("tan", "tan"),
    KGEN_MATH("atan", "atan"),
    KGEN_MATH("atan2", "atan2"),
    KGEN_MATH("sinh", "sinh"),
    KGEN_MATH("cosh", "cosh"),
    KGEN_MATH("tanh", "tanh"),
    KGEN_MATH("exp", "exp"),
    KGEN_MATH("log", "log"),
    KGEN_MATH("log2", "log2"),
    KGEN_MATH("log10", "log10"),
    KGEN_MATH("pow", "powf"),
    KGEN_MATH("sqrt", "sqrt"),
    KGEN_MATH("cbrt", "cbrt"),
    KGEN_MATH("erf", "erf"),
    KGEN_MATH("erfc", "erfc"),
    KGEN_MATH("copysign", "copysign"),
    KGEN_MATH("round", "round"),
    KGEN_MATH("rint", "roundeven"),
    KGEN_MATH("trunc", "trunc"),
    KGEN_MATH("floor", "floor"),
    KGEN_MATH("ceil", "ceil"),
};

}  // namespace

std::span<const Recipe> scalar_recipes() { return kScalarRecipes; }

}  // namespace kgen::mlir
