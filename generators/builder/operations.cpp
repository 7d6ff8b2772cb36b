#include "generators/builder/operations.h"

#include <array>
#include <bit>
#include <numbers>

#include "generators/builder/common_rules.h"
#include "support/ranges.h"

namespace kgen::gen {
namespace {

using namespace trait;
using std::numbers::pi;

constexpr Estimate kUndefined;

// Stand-ins for libm, whose last bits vary by platform. Both are within a few percent where it matters.
double rough_exp(double x) {
  double power = 1 + std::max(x, -80.0) / 65536;
  for (int doubling = 0; doubling < 16; ++doubling) power *= power;
  return power;
}

double rough_log(double x) {
  for (int halving = 0; halving < 16; ++halving) x = std::sqrt(x);
  return (x - 1) * 65536;
}

// Like tanh: odd, rising, with slope one at zero, and between -1 and 1.
double rough_tanh(double x) { return x / std::sqrt(1 + x * x); }

unsigned outcomes(bool first, bool second) { return (first ? kFirstWay : 0U) | (second ? kSecondWay : 0U); }

bool on_integers(const Application& call) { return is_integer(call.first_type.scalar()); }

Estimate indexing(Estimate value, const Application& call) {
  value.extent = call[0].extent >= 0 ? call[0].extent : call[1].extent;
  return value;
}

Estimate add(Application& call) {
  Estimate result = sum(call[0], call[1]);
  if (!on_integers(call)) return result;
  if (call[0].stride > 1 && call[1].low >= 0 && call[1].high < call[0].stride) {
    result.owner = call[0].owner | call[1].owner;
  }
  const bool shifted = call[0].stride == 1 && (call[0].is_exact() || call[1].is_exact());
  return shifted ? indexing(result, call) : result;
}

Estimate subtract(Application& call) { return indexing(sum(call[0], negated(call[1])), call); }

Estimate multiply(Application& call) {
  const Type& left = call.first_type;
  if (left.is(TypeKind::Quaternion) && call.last_type == left) return Estimate::around_zero(1.1, 0.5);
  if (left.is(TypeKind::Transform)) return Estimate::around_zero(call[0].reach() + 2 * call[1].reach(), 1.5);
  if (left.is_composite() && call.last_type.is_composite()) return repeated_sum(product(call[0], call[1]), left.rows());
  if (call.same_operands) return squared(call[0]);
  Estimate result = product(call[0], call[1]);
  if (on_integers(call) && call[0].is_exact() != call[1].is_exact()) {
    const int factor = call[0].is_exact() ? 0 : 1;
    if (call[factor].low > 1 && call[factor].low < 1024) {
      result.owner = call[1 - factor].owner;
      result.stride = static_cast<int>(call[factor].low);
    }
  }
  return result;
}

// Of real numbers only: on integers Warp truncates where Python does not.
Estimate divide(Application& call) {
  if (on_integers(call)) return kUndefined;
  Estimate divisor = call[1];
  if (divisor.low <= 0 && divisor.high >= 0) {
    if (!divisor.nonzero) return kUndefined;
    return Estimate::around_zero(call[0].reach() * 1e9, 2 * call[0].size() / divisor.size());
  }
  Estimate inverse = {1 / divisor.high, 1 / divisor.low, 1 / divisor.mean};
  inverse.spread = std::min(divisor.spread / std::abs(divisor.mean), 1.0) * std::abs(inverse.mean);
  return product(call[0], inverse);
}

// Warp truncates where Python floors, so both operands stay clear of negative numbers.
Estimate floor_divide(Application& call) {
  if (call[0].low < 0 || call[1].low < 1) return kUndefined;
  call.outcomes = outcomes(call[0].high >= call[1].low, true);
  return Estimate::between(std::floor(call[0].low / call[1].high), std::floor(call[0].high / call[1].low));
}

Estimate modulo(Application& call) {
  if (call[0].low < 0 || call[1].low <= 0) return kUndefined;
  call.outcomes = outcomes(call[0].high >= call[1].low, true);
  Estimate result = Estimate::between(0, std::min(call[0].high, call[1].high - (on_integers(call) ? 1 : 0)));
  result.extent = call[1].extent;
  return result;
}

// What any mix of the operands' bits lies within, in two's complement.
Estimate bit_mix(Application& call) {
  const auto largest = static_cast<std::uint64_t>(std::max(call[0].reach(), call[1].reach()));
  const auto limit = static_cast<double>(std::bit_ceil(largest + 1));
  return Estimate::between(call[0].low < 0 || call[1].low < 0 ? -limit : 0, limit - 1);
}

Estimate bit_and(Application& call) {
  if (call[0].low < 0 && call[1].low < 0) return bit_mix(call);
  if (call[0].low < 0 || call[1].low < 0) return Estimate::between(0, call[call[0].low < 0 ? 1 : 0].high);
  return Estimate::between(0, std::min(call[0].high, call[1].high));
}

Estimate complement(Application& call) {
  if (is_unsigned(call.first_type.scalar())) return Estimate::between(-1, 0);  // Which wraps to the whole range.
  return Estimate::between(-1 - call[0].high, -1 - call[0].low);
}

// C++ leaves a left shift of a negative number undefined. A right shift rounds down, as in Python.
template <int Direction>
Estimate shift(Application& call) {
  if ((Direction > 0 && call[0].low < 0) || call[1].low < 0 ||
      call[1].high >= 8 * size_in_bytes(call.first_type.scalar())) {
    return kUndefined;
  }
  const auto by = [](double value, double bits) {
    return std::floor(std::ldexp(value, Direction * static_cast<int>(bits)));
  };
  const auto [low, high] = std::minmax({by(call[0].low, call[1].low), by(call[0].low, call[1].high),
                                        by(call[0].high, call[1].low), by(call[0].high, call[1].high)});
  call.outcomes = outcomes(high > 0 || low < -1, true);
  return Estimate::between(low, high);
}

Estimate truth(Application& call, bool can_hold, bool can_fail) {
  call.outcomes = outcomes(can_hold, can_fail);
  return Estimate::between(can_fail ? 0 : 1, can_hold ? 1 : 0);
}

// An outcome counts only if it is likely, except against a tiny tolerance, which is meant to be rarely met.
Estimate ordered(Application& call, const Estimate& lesser, const Estimate& greater, bool strict) {
  const Estimate gap = sum(greater, negated(lesser));
  const Estimate result = truth(call, strict ? gap.high > 0 : gap.high >= 0, strict ? gap.low <= 0 : gap.low < 0);
  const bool tolerance = call[1].reach() > 0 && call[1].reach() < 1e-3;
  if (!on_integers(call) && !tolerance) call.outcomes &= outcomes(gap.likely_high() > 0, gap.likely_low() < 0);
  return result;
}

template <bool Equal>
Estimate equality(Application& call) {
  const bool can_match = call[0].low <= call[1].high && call[1].low <= call[0].high;
  const bool can_differ = !can_match || !call[0].is_exact() || !call[1].is_exact();
  return Equal ? truth(call, can_match, can_differ) : truth(call, can_differ, can_match);
}

Estimate smaller(Application& call, const Estimate& a, const Estimate& b) {
  call.outcomes &= outcomes(a.low < b.high, b.low < a.high);
  Estimate result =
      Estimate::between(std::min(a.likely_low(), b.likely_low()), std::min(a.likely_high(), b.likely_high()));
  result.low = std::min(a.low, b.low);
  result.high = std::min(a.high, b.high);
  return result;
}

Estimate larger(Application& call, const Estimate& a, const Estimate& b) {
  return negated(smaller(call, negated(a), negated(b)));
}

Estimate minimum(Application& call) {
  return call.operands.size() == 1 ? call[0] : indexing(smaller(call, call[0], call[1]), call);
}

Estimate maximum(Application& call) {
  return call.operands.size() == 1 ? call[0] : indexing(larger(call, call[0], call[1]), call);
}

Estimate clamp(Application& call) {
  if (call[1].high > call[2].low) return kUndefined;
  Estimate result = smaller(call, larger(call, call[0], call[1]), call[2]);
  const bool can_pass = call[0].high > call[1].low && call[0].low < call[2].high;
  call.outcomes = outcomes(can_pass, call[0].low < call[1].high || call[0].high > call[2].low);
  result.extent = call[2].extent >= 0 ? call[2].extent : call[0].extent;
  return result;
}

Estimate absolute(Application& call) {
  call.outcomes = outcomes(call[0].likely_low() < 0, call[0].likely_high() > 0);
  return magnitude(call[0]);
}

Estimate sign(Application& call) {
  absolute(call);
  return Estimate::around_zero(1, 1);
}

Estimate step(Application& call) {
  absolute(call);
  return Estimate::between(0, 1);
}

Estimate root(const Estimate& value) {
  return value.low < 0 ? kUndefined : mapped(value, [](double x) { return std::sqrt(x); });
}

Estimate exponential(const Estimate& value) {
  if (value.high > 60) return kUndefined;
  Estimate result = mapped(value, rough_exp);
  result.low *= 0.99;
  result.high *= 1.05;
  return result;
}

Estimate logarithm(const Estimate& value) {
  if (value.low <= 0) return kUndefined;
  Estimate result = mapped(value, rough_log);
  result.low -= 0.01 * std::abs(result.low);
  return result;
}

Estimate binary_logarithm(Application& call) {
  return call[0].low <= 0 ? kUndefined : product(logarithm(call[0]), Estimate::exactly(std::numbers::log2e));
}

Estimate power(Application& call) {
  if (call[1].is_exact() && call[1].low == 2) return squared(call[0]);
  if (call[0].low < 0 || call[1].low <= 0) return kUndefined;
  const Estimate base = narrowed(call[0], 1e-30, call[0].high);
  if (!base.is_set()) return kUndefined;
  const Estimate exponent = product(logarithm(base), call[1]);
  if (exponent.high > 60) return kUndefined;
  Estimate result = mapped(base, [&](double x) { return rough_exp(rough_log(x) * call[1].mean); });
  result.low = call[0].low == 0 ? 0 : 0.99 * rough_exp(exponent.low);
  result.high = exponent.high <= 0 ? 1 : 1.05 * rough_exp(exponent.high);
  return result;
}

Estimate saturating(Application& call, double limit) {
  Estimate result = mapped(call[0], [&](double x) { return limit * rough_tanh(x / limit); });
  result.low = call[0].low < 0 ? -limit : 0;
  result.high = call[0].high > 0 ? limit : 0;
  return result;
}

Estimate sine(Application& call) {
  if (call[0].size() > 12) return kUndefined;  // A last-bit change in a large angle shows in its sine.
  return call[0].size() < 1 ? Estimate{-1, 1, 0.85 * call[0].mean, 0.85 * call[0].spread} : Estimate{-1, 1, 0, 0.65};
}

Estimate cosine(Application& call) {
  const double size = call[0].size();
  if (size > 12) return kUndefined;
  return size < 1 ? Estimate{-1, 1, 1 - 0.45 * size * size, 0.4 * size * size} : Estimate{-1, 1, 0.2, 0.6};
}

Estimate tangent(Application& call) {
  if (call[0].reach() > 1.3) return kUndefined;
  Estimate result = product(call[0], Estimate::between(1, 2.8));
  result.mean = 1.2 * call[0].mean;
  return result;
}

Estimate inverse_trigonometric(Application& call, double low, double high) {
  return call[0].reach() > 1 ? kUndefined : Estimate{low, high, (low + high) / 2, 0.7};
}

Estimate rounded(Application& call, double down, double up) {
  call.outcomes = outcomes(call[0].likely_high() - call[0].likely_low() > 1, true);
  Estimate result = {std::floor(call[0].low), std::ceil(call[0].high), call[0].mean + (up - down) / 2, call[0].spread};
  if (up == 0) result.high = std::floor(call[0].high + 1e-3);
  return result;
}

Estimate interpolate(Application& call) {
  if (call[2].low >= 0 && call[2].high <= 1) return either(call[0], call[1]);
  return sum(call[0], product(sum(call[1], negated(call[0])), call[2]));
}

Estimate dot(Application& call) {
  const Estimate term = call.same_operands ? squared(call[0]) : product(call[0], call[1]);
  return repeated_sum(term, call.first_type.component_count());
}

Estimate length_squared(Application& call) { return repeated_sum(squared(call[0]), call.first_type.component_count()); }

Estimate rotated(const Estimate& vector) { return Estimate::around_zero(2 * vector.reach(), vector.size()); }

Estimate determinant(Application& call) {
  Estimate term = Estimate::around_zero(call[0].reach(), call[0].size());
  for (int order = 2; order <= call.first_type.rows(); ++order) term = repeated_sum(product(term, call[0]), order);
  return term;
}

Estimate hyperbolic(Application& call, bool even) {
  if (call[0].reach() > 6) return kUndefined;
  const Estimate falling = exponential(negated(call[0]));
  return product(sum(exponential(call[0]), even ? falling : negated(falling)), Estimate::exactly(0.5));
}

Estimate inverse_error(Application& call, double middle) {
  const bool inside = call[0].low > middle - 1 && call[0].high < middle + 1;
  return inside ? Estimate::around_zero(6, 0.5) : kUndefined;
}

Estimate cube_root(Application& call) {
  if (call[0].low < 0) return kUndefined;
  return {std::min(call[0].low, 1.0), std::max(call[0].high, 1.0), 1, 0.3};
}

// The factors of a matrix: orthogonal ones, and values no larger than its norm.
Estimate factors(Application& call) { return Estimate::around_zero(3 * call[0].reach() + 1, 0.8); }

Estimate noise(Application&) { return Estimate::around_zero(2, 0.3); }
Estimate position_in(Application& call) { return Estimate::between(0, call.first_type.rows() - 1); }
Estimate spatial_product(Application& call) { return repeated_sum(rotated(product(call[0], call[1])), 2); }
Estimate minus(Application& call) { return negated(call[0]); }
Estimate with_zeros(Application& call) { return either(call[0], Estimate::exactly(0)); }
Estimate rotate_second(Application& call) { return rotated(call[1]); }
Estimate componentwise(Application& call) { return call.same_operands ? squared(call[0]) : product(call[0], call[1]); }

Estimate any_operand(Application& call) {
  Estimate result;
  for (const Estimate& operand : call.operands) result = either(result, operand);
  return result;
}

Estimate random_float(Application& call) {
  return call.operands.size() == 1 ? Estimate::between(0, 1) : Estimate::between(call[1].low, call[2].high);
}

Estimate random_integer(Application& call) {
  if (call.operands.size() != 3 || call[1].high >= call[2].low) return kUndefined;
  Estimate result = Estimate::between(call[1].low, call[2].high - 1);
  result.extent = call[2].extent;
  return result;
}

using A = Application;
using P = Precedence;

// The analysis itself handles `and`, `or` and `where`, whose operands depend on each other.
constexpr std::array kOperators = std::to_array<Operation>({
    {"add", add, 0, "+", P::Sum},
    {"sub", subtract, 0, "-", P::Sum},
    {"mul", multiply, 0, "*", P::Product},
    {"div", divide, 0, "/", P::Product},
    {"floordiv", floor_divide, kIntDivOrMod, "//", P::Product},
    {"mod", modulo, kIntDivOrMod, "%", P::Product},
    {"mul", multiply, 0, "@", P::Product},
    {"pow", power, kMath | kBuiltinCall, "**", P::Power},
    {"neg", minus, 0, "neg", P::Sign},
    {"pos", first, 0, "pos", P::Sign},
    {"invert", complement, kBitOps, "~", P::Sign},
    {"bit_and", bit_and, kBitOps, "&", P::BitAnd},
    {"bit_or", bit_mix, kBitOps, "|", P::BitOr},
    {"bit_xor", bit_mix, kBitOps, "^", P::BitXor},
    {"lshift", shift<1>, kBitOps, "<<", P::Shift},
    {"rshift", shift<-1>, kBitOps, ">>", P::Shift},
    {"lt", [](A& call) { return ordered(call, call[0], call[1], true); }, 0, "<", P::Comparison},
    {"le", [](A& call) { return ordered(call, call[0], call[1], false); }, 0, "<=", P::Comparison},
    {"gt", [](A& call) { return ordered(call, call[1], call[0], true); }, 0, ">", P::Comparison},
    {"ge", [](A& call) { return ordered(call, call[1], call[0], false); }, 0, ">=", P::Comparison},
    {"eq", equality<true>, 0, "==", P::Comparison},
    {"ne", equality<false>, 0, "!=", P::Comparison},
    {"not",
     [](A& call) {
       return Estimate::between(call[0].reach() > 0 ? 0 : 1, call[0].low <= 0 && call[0].high >= 0 ? 1 : 0);
     },
     0, "not", P::Not},
    {"and", nullptr, kAndOr, "and", P::And},
    {"or", nullptr, kAndOr, "or", P::Or},
});

constexpr std::array kFunctions = std::to_array<Operation>({
    {"abs", absolute},
    {"acos", [](A& call) { return inverse_trigonometric(call, 0, pi); }, kMath},
    {"add", add},
    {"argmax", position_in, kVector},
    {"argmin", position_in, kVector},
    {"asin", [](A& call) { return inverse_trigonometric(call, -pi / 2, pi / 2); }, kMath},
    {"atan", [](A& call) { return saturating(call, pi / 2); }, kMath},
    {"atan2", [](A&) { return Estimate::between(-pi, pi); }, kMath},
    {"bit_and", bit_and, kBitOps},
    {"bit_or", bit_mix, kBitOps},
    {"bit_xor", bit_mix, kBitOps},
    {"cbrt", cube_root, kMath},
    {"ceil", [](A& call) { return rounded(call, 0, 1); }, kFlat},
    {"clamp", clamp},
    {"closest_point_edge_edge", [](A& call) { return Estimate{0, 4 * any_operand(call).reach() + 1, 0.7, 0.4}; }, kLacksMlir},
    {"copysign", [](A& call) { return Estimate::around_zero(call[0].reach(), call[0].size()); }},
    {"cos", cosine, kMath},
    {"cosh", [](A& call) { return hyperbolic(call, true); }, kMath},
    {"cross", [](A& call) { return sum(product(call[0], call[1]), negated(product(call[0], call[1]))); }, kVector},
    {"curlnoise", [](A&) { return Estimate::around_zero(20, 1); }, kRandom | kLacksMlir},
    {"cw_div", divide, kVector},
    {"cw_mul", componentwise, kVector},
    {"ddot", dot, kMatrix},
    {"degrees", [](A& call) { return product(call[0], Estimate::exactly(180 / pi)); }},
    {"determinant", determinant, kMatrix},
    {"diag", with_zeros, kMatrix},
    {"div", divide},
    {"div_approx", divide, kLacksMlir},
    {"dot", dot, kVector},
    with_outputs({"eig3", factors, kMatrix | kLacksMlir}, 1),
    {"erf", [](A& call) { return saturating(call, 1); }, kMath},
    {"erfc", [](A&) { return Estimate::between(0, 2); }, kMath},
    {"erfcinv", [](A& call) { return inverse_error(call, 1); }, kMath | kLacksMlir},
    {"erfinv", [](A& call) { return inverse_error(call, 0); }, kMath | kLacksMlir},
    {"exp", [](A& call) { return exponential(call[0]); }, kMath},
    {"floor", [](A& call) { return rounded(call, 1, 0); }, kFlat},
    {"floordiv", floor_divide, kIntDivOrMod},
    {"frac", [](A& call) { return Estimate::between(call[0].low < 0 ? -1 : 0, 1); }},
    {"get_diag", first, kMatrix},
    {"identity", [](A&) { return Estimate::between(0, 1); }, kMatrix},
    {"intersect_tri_tri", yes_or_no, kLacksMlir},
    // Only matrices are inverted that are diagonally dominant by their role.
    {"inverse", [](A&) { return Estimate::around_zero(20, 0.6); }, kMatrix},
    {"inverse_approx", [](A&) { return Estimate::around_zero(20, 0.6); }, kMatrix | kLacksMlir},
    {"invert", complement, kBitOps},
    {"isfinite", yes_or_no},
    {"isinf", yes_or_no},
    {"isnan", yes_or_no},
    {"length", [](A& call) { return root(length_squared(call)); }, kVector},
    {"length_sq", length_squared, kVector},
    {"lerp", interpolate},
    {"log", [](A& call) { return logarithm(call[0]); }, kMath},
    {"log10", [](A& call) { return call[0].low <= 0 ? kUndefined : product(logarithm(call[0]), Estimate::exactly(std::numbers::log10e)); }, kMath},
    {"log2", binary_logarithm, kMath},
    {"lshift", shift<1>, kBitOps},
    {"matrix_from_cols", any_operand, kMatrix},
    {"matrix_from_rows", any_operand, kMatrix},
    {"max", maximum},
    {"min", minimum},
    {"mod", modulo},
    {"mul", multiply},
    {"neg", minus},
    {"noise", noise, kRandom},
    {"nonzero", [](A& call) { return truth(call, true, call[0].low <= 0 && call[0].high >= 0); }, kFlat},
    {"normalize", unit, kVector},
    {"outer", [](A& call) { return product(call[0], call[1]); }, kMatrix},
    {"pnoise", noise, kRandom | kLacksMlir},
    {"poisson", [](A&) { return Estimate{0, 1000, 2, 1.5}; }, kRandom},
    {"pos", first},
    {"pow", power, kMath},
    with_outputs({"qr3", factors, kMatrix | kLacksMlir}, 1),
    {"quat_from_axis_angle", unit},
    {"quat_from_matrix", unit},
    {"quat_identity", unit},
    {"quat_inverse", unit},
    {"quat_rotate", rotate_second},
    {"quat_rotate_inv", rotate_second},
    {"quat_rpy", unit},
    {"quat_slerp", unit},
    with_outputs({"quat_to_axis_angle", [](A&) { return Estimate::around_zero(2 * pi, 1); }}, 1),
    {"quat_to_matrix", unit, kMatrix},
    {"radians", [](A& call) { return product(call[0], Estimate::exactly(pi / 180)); }},
    {"rand_init", [](A&) { return Estimate::between(0, 0xffffffff); }, kRandom},
    {"randf", random_float, kRandom},
    {"randi", random_integer, kRandom},
    {"randn", [](A&) { return Estimate::around_zero(6, 1); }, kRandom},
    {"randu", [](A& call) { return call.operands.size() == 1 ? Estimate::between(0, 0xffffffff) : random_integer(call); }, kRandom},
    {"rint", [](A& call) { return rounded(call, 0.5, 0.5); }, kFlat},
    {"round", [](A& call) { return rounded(call, 0.5, 0.5); }, kFlat},
    {"rshift", shift<-1>, kBitOps},
    {"sample_triangle", unit, kRandom},
    {"sample_unit_cube", unit, kRandom},
    {"sample_unit_disk", unit, kRandom},
    {"sample_unit_hemisphere", unit, kRandom},
    {"sample_unit_hemisphere_surface", unit, kRandom},
    {"sample_unit_ring", unit, kRandom},
    {"sample_unit_sphere", unit, kRandom},
    {"sample_unit_sphere_surface", unit, kRandom},
    {"sample_unit_square", unit, kRandom},
    {"sign", sign, kFlat},
    {"sin", sine, kMath},
    {"sinh", [](A& call) { return hyperbolic(call, false); }, kMath},
    {"skew", [](A& call) { return Estimate::around_zero(call[0].reach(), call[0].size()); }, kMatrix},
    {"smoothstep", [](A& call) { return call[0].high < call[1].low ? Estimate::between(0, 1) : kUndefined; }},
    {"spatial_adjoint", [](A& call) { return either(any_operand(call), Estimate::exactly(0)); }, kMatrix},
    {"spatial_bottom", first},
    {"spatial_cross", spatial_product},
    {"spatial_cross_dual", spatial_product},
    {"spatial_dot", dot},
    {"spatial_top", first},
    {"sqrt", [](A& call) { return root(call[0]); }, kMath},
    {"static", first, kStatic},
    {"step", step, kFlat},
    {"sub", subtract},
    with_outputs({"svd2", factors, kMatrix | kLacksMlir}, 1),
    with_outputs({"svd3", factors, kMatrix | kLacksMlir}, 1),
    {"tan", tangent, kMath},
    {"tanh", [](A& call) { return saturating(call, 1); }, kMath},
    {"trace", [](A& call) { return repeated_sum(call[0], call.first_type.rows()); }, kMatrix},
    {"transform_get_rotation", unit},
    {"transform_get_translation", first},
    {"transform_identity", unit},
    {"transform_inverse", [](A& call) { return rotated(call[0]); }},
    {"transform_multiply", multiply},
    {"transform_point", [](A& call) { return sum(call[0], rotated(call[1])); }},
    {"transform_vector", rotate_second},
    {"transpose", first, kMatrix},
    {"trunc", [](A& call) { return rounded(call, 0.5, 0.5); }, kFlat},
    {"where", nullptr},
});

static_assert(std::ranges::is_sorted(kFunctions, {}, &Operation::name));

// Integers stay where a double holds them exactly.
Estimate range_of(Scalar scalar) {
  const int bits = std::min(8 * size_in_bytes(scalar) - (is_unsigned(scalar) ? 0 : 1), 52);
  const double limit = std::ldexp(1.0, bits);
  return Estimate::between(is_unsigned(scalar) ? 0 : -limit, limit - 1);
}

}  // namespace

const Operation* find_operator(std::string_view symbol) { return find_by(kOperators, symbol, &Operation::symbol); }

std::string_view mirrored(std::string_view symbol) {
  return symbol == "<" ? ">" : symbol == "<=" ? ">=" : symbol == ">" ? "<" : symbol == ">=" ? "<=" : symbol;
}

const Operation* find_function(std::string_view name) {
  const auto* found = std::ranges::lower_bound(kFunctions, name, {}, &Operation::name);
  if (found != kFunctions.end() && found->name == name) return found;
  return find_by(library_functions(), name, &Operation::name);
}

std::span<const Operation> operators() { return kOperators; }
std::span<const Operation> numeric_functions() { return kFunctions; }

Estimate fitted(const Estimate& value, Scalar scalar) {
  const Estimate range = range_of(scalar);
  if (!value.is_set() || (value.low >= range.low && value.high <= range.high)) return value;
  return scalar == Scalar::UInt32 ? range : kUndefined;
}

Estimate converted(const Estimate& value, Scalar from, Scalar to) {
  if (to == Scalar::Bool) return Estimate::between(0, 1);
  if (to == Scalar::Float16 && value.reach() > 60000) return kUndefined;
  if (is_float(to)) return {value.low, value.high, value.mean, value.spread};
  if (!is_float(from)) return value.low < 0 && is_unsigned(to) ? kUndefined : fitted(value, to);
  // Rounding can carry a float just past a bound that holds for real numbers.
  const double slack = 1e-5 * value.reach();
  const Estimate whole = {std::trunc(value.low - slack), std::trunc(value.high + slack), value.mean, value.spread};
  const Estimate range = range_of(to);
  return whole.low >= range.low && whole.high <= range.high && !whole.is_exact() ? whole : kUndefined;
}

}  // namespace kgen::gen
