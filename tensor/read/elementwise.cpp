// Arithmetic on numbers, sizes and tensors, with PyTorch's rules for types and shapes.
#include <fmt/core.h>

#include <algorithm>

#include "tensor/read/context.h"

namespace kgen::tensor {
namespace {

std::size_t operand_count(Op op) {
  if (op == Op::Where) return 3;
  return op == Op::Not || op >= Op::Neg ? 1 : 2;
}

bool needs_floats(Op op) { return op == Op::Div || op == Op::Pow || op == Op::Atan2 || op >= Op::Floor; }
bool needs_integers(Op op) { return op == Op::FloorDiv || op == Op::Mod || (op >= Op::And && op <= Op::Not); }

std::optional<Value> on_indices(Op op, const Index& left, const Index& right) {
  if (is_comparison(op)) {
    const Condition condition{left, op, right};
    const std::optional<std::int64_t> difference = (left - right).constant();
    return difference ? Value(condition.holds(*difference)) : Value(condition);
  }
  switch (op) {
    case Op::Neg: return left * -1;
    case Op::Add: return left + right;
    case Op::Sub: return left - right;
    case Op::Mul: return left * right;
    case Op::FloorDiv: return left / right;
    case Op::Mod: return left % right;
    case Op::Min: return combined(Atom::Kind::Min, left, right);
    case Op::Max: return combined(Atom::Kind::Max, left, right);
    default: return std::nullopt;
  }
}

std::optional<Value> on_numbers(Op op, double left, double right) {
  if (is_comparison(op)) return Condition{0, op, 0}.holds((left > right ? 1 : 0) - (left < right ? 1 : 0));
  switch (op) {
    case Op::Neg: return -left;
    case Op::Add: return left + right;
    case Op::Sub: return left - right;
    case Op::Mul: return left * right;
    case Op::Div: return left / right;
    default: return std::nullopt;
  }
}

std::optional<Value> on_list(Op op, const List& left, const Value& right) {
  if (op != Op::Add && op != Op::Mul) return std::nullopt;
  List result = op == Op::Add ? left : List();
  const std::int64_t copies = op == Op::Add ? 1 : right.integer();
  if (copies > 64) Value::reject("a list is too long");
  for (std::int64_t copy = 0; copy < copies; ++copy)
    std::ranges::copy(op == Op::Add ? right.as<List>() : left, std::back_inserter(result));
  return result;
}

// What needs no node.
std::optional<Value> folded(Op op, const Value& left, const Value& right) {
  if (const auto* list = left.find<List>()) return on_list(op, *list, right);
  if (op == Op::Equal || op == Op::NotEqual) {
    if (left.find<Type>() != nullptr) return (left.as<Type>() == right.as<Type>()) == (op == Op::Equal);
    if (const auto* text = left.find<std::string>()) return (*text == right.as<std::string>()) == (op == Op::Equal);
  }
  if (left.find<Index>() != nullptr && right.find<Index>() != nullptr) {
    if (std::optional<Value> result = on_indices(op, left.as<Index>(), right.as<Index>())) return result;
  }
  return left.number() && right.number() ? on_numbers(op, *left.number(), *right.number()) : std::nullopt;
}

Type type_of(const Context& context, const Value& value) {
  if (value.find<Tensor>() != nullptr) return context.node(value).type;
  if (value.find<bool>() != nullptr) return Type::Bool;
  return value.find<Index>() != nullptr ? Type::Int64 : Type::Float32;
}

bool is_python_number(const Context& context, const Value& value) {
  return value.find<Tensor>() == nullptr || context.node(value).is_number;
}

// The highest kind wins. Within it, a tensor with axes outranks one without, and that a number.
Type promoted_type(const Context& context, std::span<const Value> operands) {
  const auto rank = [&](const Value& value) {
    const Type type = type_of(context, value);
    const int kind = (is_float(type) ? 1 : 0) + (type == Type::Bool ? 0 : 1);
    const bool is_number = is_python_number(context, value);
    return std::tuple(kind, !is_number, !is_number && !context.node(value).shape.empty(), type);
  };
  return type_of(context, *std::ranges::max_element(operands, {}, rank));
}

Shape broadcast_shape(Shape one, Shape other) {
  if (one.size() < other.size()) std::swap(one, other);
  for (std::size_t axis = 0; axis < other.size(); ++axis) {
    Index& extent = one[one.size() - other.size() + axis];
    if (extent == 1) extent = other[axis];
    if (other[axis] != 1 && other[axis] != extent)
      Value::reject(fmt::format("{} does not match {}", python_text(extent), python_text(other[axis])));
  }
  return one;
}

}  // namespace

std::optional<Op> find_op(std::string_view name) {
  // clang-format off
  static const std::map<std::string_view, Op> kOps = {
      {"where", Op::Where}, {"add", Op::Add}, {"sub", Op::Sub}, {"mul", Op::Mul}, {"div", Op::Div},
      {"floor_divide", Op::FloorDiv}, {"remainder", Op::Mod}, {"power", Op::Pow}, {"minimum", Op::Min},
      {"maximum", Op::Max}, {"atan2", Op::Atan2}, {"bitwise_and", Op::And}, {"bitwise_or", Op::Or},
      {"bitwise_xor", Op::Xor}, {"bitwise_not", Op::Not}, {"lt", Op::Less}, {"le", Op::LessEqual}, {"gt", Op::Greater},
      {"ge", Op::GreaterEqual}, {"eq", Op::Equal}, {"ne", Op::NotEqual}, {"neg", Op::Neg}, {"abs", Op::Abs},
      {"square", Op::Square}, {"floor", Op::Floor}, {"ceil", Op::Ceil}, {"round", Op::Round}, {"sqrt", Op::Sqrt},
      {"rsqrt", Op::Rsqrt}, {"exp", Op::Exp}, {"expm1", Op::Expm1}, {"log", Op::Log}, {"log1p", Op::Log1p},
      {"sin", Op::Sin}, {"cos", Op::Cos}, {"tanh", Op::Tanh}, {"sigmoid", Op::Sigmoid}, {"erf", Op::Erf}};
  // clang-format on
  const auto found = kOps.find(name);
  return found == kOps.end() ? std::nullopt : std::optional(found->second);
}

Tensor cast(Context& context, const Value& value, Type type) {
  if (const std::optional<double> number = value.number())
    return context.add({.primitive = Primitive::Constant, .type = type, .constant = *number, .is_number = true});
  if (const auto* size = value.find<Index>()) {
    const Node position{.primitive = Primitive::Position, .type = Type::Int64, .at = {*size}, .is_number = true};
    return cast(context, context.add(position), type);
  }
  const Node& node = context.node(value);
  if (node.type == type) return value.as<Tensor>();
  return context.add(
      {Primitive::Map, Op::Cast, type, node.shape, {value.as<Tensor>().id}, {}, {}, {}, 0, node.is_number});
}

Value apply(Context& context, Op op, const List& operands) {
  if (operands.size() != operand_count(op)) Value::reject(fmt::format("it takes {} operands", operand_count(op)));
  if (std::optional<Value> result = folded(op, operands.front(), operands.back())) return *result;
  const std::size_t conditions = op == Op::Where ? 1 : 0;
  Type type = promoted_type(context, std::span(operands).subspan(conditions));
  if (needs_floats(op) && !is_float(type)) type = Type::Float32;
  if (needs_integers(op) && is_float(type)) Value::reject("kgen does this only on integers");
  if (type == Type::Bool && op != Op::Where && op != Op::Equal && (op < Op::And || op > Op::Not))
    Value::reject("kgen does no arithmetic on two bool values");
  Node node{.primitive = Primitive::Map, .op = op, .type = is_comparison(op) ? Type::Bool : type, .is_number = true};
  for (const Value& operand : operands) {
    const Tensor tensor = cast(context, operand, node.operands.size() < conditions ? Type::Bool : type);
    node.operands.push_back(tensor.id);
    node.shape = broadcast_shape(node.shape, context.node(tensor).shape);
    node.is_number = node.is_number && context.node(tensor).is_number;
  }
  return context.add(std::move(node));
}

}  // namespace kgen::tensor
