// Python's operators on constants. Whatever could differ from Python in the last bit is refused.

#include <algorithm>
#include <cmath>

#include "extractor/lower/evaluator.h"
#include "extractor/lower/watched.h"

namespace kgen::lower {
namespace {

using Origin = Constant::Origin;

constexpr Integer kIntegerLimit = Integer{1} << 125;

Integer to_integer(const ir::Number& number) {
  return std::holds_alternative<bool>(number) ? Integer{std::get<bool>(number)} : std::get<Integer>(number);
}

bool is_exact_in_double(const ir::Number& number) {
  return !std::holds_alternative<Integer>(number) ||
         static_cast<Integer>(to_double(number)) == std::get<Integer>(number);
}

[[noreturn]] void refuse_overflow(const Node& at) { refuse(reason::kLimitExceeded, at, "this number is too large"); }
[[noreturn]] void refuse_zero_division(const Node& at) { refuse(reason::kTypeError, at, "division by zero"); }

Integer multiply(Integer left, Integer right, const Node& at) {
  if (std::abs(static_cast<double>(left) * static_cast<double>(right)) >= 0x1p125) refuse_overflow(at);
  return left * right;
}

double apply_to_floats(Operator op, double left, double right, const Node& at) {
  if (right == 0 && (op == Operator::Divide || op == Operator::Modulo)) refuse_zero_division(at);
  switch (op) {
    case Operator::Add: return left + right;
    case Operator::Subtract: return left - right;
    case Operator::Multiply: return left * right;
    case Operator::Divide: return left / right;
    case Operator::Modulo: {
      const double rest = std::fmod(left, right);
      return rest == 0 ? std::copysign(0.0, right) : (rest < 0) != (right < 0) ? rest + right : rest;
    }
    case Operator::Power:
      if (!std::isfinite(std::pow(left, right))) refuse_evaluation(at);
      return std::pow(left, right);
    default: refuse_evaluation(at);
  }
}

Integer apply_to_integers(Operator op, Integer left, Integer right, const Node& at) {
  if (right == 0 && (op == Operator::FloorDivide || op == Operator::Modulo)) refuse_zero_division(at);
  if (right < 0 && (op == Operator::ShiftLeft || op == Operator::ShiftRight)) refuse_evaluation(at);
  const auto floor_quotient = [&] { return left / right - Integer{left % right != 0 && (left < 0) != (right < 0)}; };
  switch (op) {
    case Operator::Add: return left + right;
    case Operator::Subtract: return left - right;
    case Operator::Multiply: return multiply(left, right, at);
    case Operator::FloorDivide: return floor_quotient();
    case Operator::Modulo: return left - floor_quotient() * right;
    case Operator::BitAnd: return left & right;
    case Operator::BitOr: return left | right;
    case Operator::BitXor: return left ^ right;
    case Operator::ShiftRight: return left >> std::min<Integer>(right, 126);
    case Operator::ShiftLeft: return multiply(left, Integer{1} << std::min<Integer>(right, 126), at);
    case Operator::Power: {
      if (right > 1000) refuse_overflow(at);
      Integer power = 1;
      for (int step = 0; step < right; ++step) power = multiply(power, left, at);
      return power;
    }
    default: refuse_evaluation(at);
  }
}

Origin origin_of(const Object& object) { return object.as<Constant>()->origin; }

bool are_equal(const Object& left, const Object& right, const Node& at) {
  if (left.is_none() || right.is_none()) return left.is_none() && right.is_none();
  if (const auto *first = left.as<TypeObject>(), *second = right.as<TypeObject>(); first && second) {
    // Two calls of wp.types.vector() make different classes, however alike.
    if (first->type == second->type && !first->type.is(TypeKind::Scalar)) refuse_evaluation(at);
    return first->type == second->type && first->is_python_builtin == second->is_python_builtin;
  }
  const auto *first = left.as<Constant>(), *second = right.as<Constant>();
  if (first && second && (first->string() || second->string())) return first->value == second->value;
  return apply_comparison(Operator::LessEqual, left, right, at) &&
         apply_comparison(Operator::GreaterEqual, left, right, at);
}

bool holds_item(const Object& container, const Object& item, const Node& at) {
  const auto* collection = container.as<Collection>();
  if (collection == nullptr || collection->kind == Kind::Dict) refuse_evaluation(at);
  return std::ranges::any_of(*collection->items,
                             [&](const Object& other) { return are_equal(item, read_item(other, at), at); });
}

template <typename T>
bool are_ordered(Operator op, T left, T right) {
  return op == Operator::Less        ? left < right
         : op == Operator::LessEqual ? left <= right
         : op == Operator::Greater   ? left > right
                                     : left >= right;
}

}  // namespace

// Arithmetic on Warp's own scalars runs in Warp's native library, so it is left out.
const ir::Number& plain_number(const Object& object, const Node& at) {
  const auto* constant = object.as<Constant>();
  if (constant == nullptr || constant->number() == nullptr || constant->origin == Origin::WarpScalar)
    refuse_evaluation(at);
  if (constant->origin == Origin::Numpy && constant->type != Scalar::Float64) refuse_evaluation(at);
  return *constant->number();
}

Object apply_unary(Operator op, const Object& operand, const Node& at) {
  if (op == Operator::Not) return python_constant(!is_true(operand, at));
  const ir::Number& number = plain_number(operand, at);
  if (const auto* real = std::get_if<double>(&number)) {
    if (op == Operator::Invert) refuse_evaluation(at);
    Constant result = *operand.as<Constant>();
    result.value = ir::Number(op == Operator::Minus ? -*real : *real);
    return result;
  }
  if (op == Operator::Invert && origin_of(operand) == Origin::IntFlag) refuse_evaluation(at);
  const Integer value = to_integer(number);
  return python_constant(op == Operator::Minus ? -value : op == Operator::Invert ? ~value : value);
}

Object apply_binary(Operator op, const Object& left, const Object& right, const Node& at) {
  if (op == Operator::Add && left.string() && right.string()) {
    if (left.string()->size() + right.string()->size() > 1 << 16) refuse_overflow(at);
    return python_string(*left.string() + *right.string());
  }
  const ir::Number& a = plain_number(left, at);
  const ir::Number& b = plain_number(right, at);
  const bool has_float = std::holds_alternative<double>(a) || std::holds_alternative<double>(b);
  if (has_float || op == Operator::Divide || (op == Operator::Power && to_integer(b) < 0)) {
    if (!has_float && !(is_exact_in_double(a) && is_exact_in_double(b))) refuse_evaluation(at);
    const ir::Number value = apply_to_floats(op, to_double(a), to_double(b), at);
    const bool numpy = origin_of(left) == Origin::Numpy || origin_of(right) == Origin::Numpy;
    return numpy ? Constant{Scalar::Float64, value, Origin::Numpy} : python_constant(value);
  }
  const Integer value = apply_to_integers(op, to_integer(a), to_integer(b), at);
  if (value >= kIntegerLimit || value <= -kIntegerLimit) refuse_overflow(at);
  const bool bitwise = op == Operator::BitAnd || op == Operator::BitOr || op == Operator::BitXor;
  if (bitwise && std::holds_alternative<bool>(a) && std::holds_alternative<bool>(b)) return python_constant(value != 0);
  Constant result = python_constant(value);
  if (bitwise && (origin_of(left) == Origin::IntFlag || origin_of(right) == Origin::IntFlag)) {
    if (value < 0) refuse_evaluation(at);
    result.origin = Origin::IntFlag;
  }
  return result;
}

bool apply_comparison(Operator op, const Object& left, const Object& right, const Node& at) {
  switch (op) {
    case Operator::Is:
    case Operator::IsNot:
      if (!left.is_none() && !right.is_none() && left.as<TypeObject>() == nullptr) refuse_evaluation(at);
      return are_equal(left, right, at) == (op == Operator::Is);
    case Operator::Equal:
    case Operator::NotEqual: return are_equal(left, right, at) == (op == Operator::Equal);
    case Operator::In:
    case Operator::NotIn: return holds_item(right, left, at) == (op == Operator::In);
    default: break;
  }
  const ir::Number& a = plain_number(left, at);
  const ir::Number& b = plain_number(right, at);
  if (origin_of(left) == Origin::Numpy || origin_of(right) == Origin::Numpy) refuse_evaluation(at);
  if (!std::holds_alternative<double>(a) && !std::holds_alternative<double>(b))
    return are_ordered(op, to_integer(a), to_integer(b));
  if (!is_exact_in_double(a) || !is_exact_in_double(b)) refuse_evaluation(at);
  return are_ordered(op, to_double(a), to_double(b));
}

}  // namespace kgen::lower
