#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "language/literals.h"
#include "tensor/read/call_site.h"
#include "tensor/read/context.h"

namespace kgen::tensor {
namespace {

using syntax::Kind;
using syntax::Operator;

constexpr Integer kLargestLiteral = Integer{1} << 31;

std::string_view function_for(Operator op) {
  static const std::map<Operator, std::string_view> kFunctions = {{Operator::Add, "add"},
                                                                  {Operator::Subtract, "sub"},
                                                                  {Operator::Multiply, "mul"},
                                                                  {Operator::MatrixMultiply, "matmul"},
                                                                  {Operator::Divide, "div"},
                                                                  {Operator::FloorDivide, "floor_divide"},
                                                                  {Operator::Modulo, "remainder"},
                                                                  {Operator::Power, "pow"},
                                                                  {Operator::BitAnd, "bitwise_and"},
                                                                  {Operator::BitOr, "bitwise_or"},
                                                                  {Operator::BitXor, "bitwise_xor"},
                                                                  {Operator::Minus, "neg"},
                                                                  {Operator::Invert, "bitwise_not"},
                                                                  {Operator::Less, "lt"},
                                                                  {Operator::LessEqual, "le"},
                                                                  {Operator::Greater, "gt"},
                                                                  {Operator::GreaterEqual, "ge"},
                                                                  {Operator::Equal, "eq"},
                                                                  {Operator::NotEqual, "ne"}};
  const auto found = kFunctions.find(op);
  return found == kFunctions.end() ? syntax::operator_symbol(op) : found->second;
}

Value number_literal(const syntax::Node& literal) {
  const std::variant<Integer, double> number = syntax::number_value(literal);
  if (const auto* real = std::get_if<double>(&number)) return *real;
  if (std::get<Integer>(number) > kLargestLiteral) Value::reject("an integer is too large");
  return Index(static_cast<std::int64_t>(std::get<Integer>(number)));
}

Value look_up(Context& context, std::string_view name) {
  std::vector<std::string>& sizes = context.program.sizes;
  if (const auto found = context.variables.find(name); found != context.variables.end()) return found->second;
  if (context.in_operator && find_type(name)) return *find_type(name);
  if (context.in_operator && name == "inf") return HUGE_VAL;
  if (!context.in_declaration) Value::reject(fmt::format("`{}` is not defined", name));
  if (std::ranges::count(sizes, name) == 0) sizes.emplace_back(name);
  return Index::size(std::string(name));
}

Value attribute(Context& context, const syntax::Node& expression) {
  const std::string_view name = expression.text;
  if (is_module(expression)) {
    if (name == "pi") return std::numbers::pi;
    if (name == "inf") return HUGE_VAL;
    if (const std::optional<Type> type = find_type(name)) return *type;
    Value::reject(fmt::format("kgen does not know `{}`", expression.source));
  }
  const Value object = evaluate(context, expression[0]);
  if (name == "values" || name == "indices") {
    const List& pair = object.as<List>();
    return pair[place_in(pair.size(), Index(name == "values" ? 0 : 1))];
  }
  if (name == "shape" && object.find<Selection>() != nullptr) return List{Index::variable("selected")};
  if (name == "shape") return list_of(context.node(object).shape);
  if (name == "ndim") return Index(std::ssize(context.node(object).shape));
  if (name == "dtype") return context.node(object).type;
  if (name == "device") return {};
  if (name == "T" || name == "mT") return call(context, "transpose", {object, Index(-2), Index(-1)});
  Value::reject(fmt::format("kgen does not know the attribute `{}`", name));
}

Value list_subscript(Context& context, const List& list, const syntax::Node& index) {
  if (!index.is(Kind::Slice)) return list[place_in(list.size(), evaluate(context, index))];
  const auto bound = [&](const syntax::Node* given, std::int64_t otherwise) {
    const std::int64_t place = given != nullptr ? evaluate(context, *given).integer() : otherwise;
    return std::clamp<std::int64_t>(place < 0 ? place + std::ssize(list) : place, 0, std::ssize(list));
  };
  if (index.children[2] != nullptr) Value::reject("kgen does not slice a list with a step");
  const std::int64_t first = bound(index.children[0], 0);
  return List(list.begin() + first, list.begin() + std::max(first, bound(index.children[1], std::ssize(list))));
}

Value compare(Context& context, const syntax::Node& expression) {
  if (expression.children.size() != 2) Value::reject("kgen does not read a chain of comparisons");
  const Value left = evaluate(context, expression[0]);
  const Value right = evaluate(context, expression[1][0]);
  const Operator op = expression[1].op;
  if (op == Operator::Is || op == Operator::IsNot) return (left.is_none() == right.is_none()) == (op == Operator::Is);
  return call(context, function_for(op), {left, right});
}

}  // namespace

// Extents that may differ count as unequal.
bool is_true(const Value& value) {
  if (const auto* condition = value.find<Condition>()) {
    if (condition->op == Op::Equal || condition->op == Op::NotEqual) return condition->op == Op::NotEqual;
  }
  if (!value.number()) Value::reject("a choice depends on the data or the sizes");
  return *value.number() != 0;
}

List evaluate_all(Context& context, syntax::Nodes expressions) {
  List values;
  for (const syntax::Node* expression : expressions) {
    const Value value = evaluate(context, expression->is(Kind::Starred) ? (*expression)[0] : *expression);
    if (expression->is(Kind::Starred)) {
      std::ranges::copy(value.as<List>(), std::back_inserter(values));
    } else {
      values.push_back(value);
    }
  }
  return values;
}

Value evaluate(Context& context, const syntax::Node& expression) {
  const auto holds = [&](const syntax::Node* test) { return is_true(evaluate(context, *test)); };
  switch (expression.kind) {
    case Kind::Name: return look_up(context, expression.text);
    case Kind::Number: return number_literal(expression);
    case Kind::String: return syntax::string_value(expression);
    case Kind::Singleton: return expression.text == "None" ? Value() : Value(expression.text == "True");
    case Kind::Attribute: return attribute(context, expression);
    case Kind::Call: return evaluate_call(context, expression);
    case Kind::Tuple:
    case Kind::List: return evaluate_all(context, expression.children);
    case Kind::Compare: return compare(context, expression);
    case Kind::Conditional: return evaluate(context, expression[holds(&expression[0]) ? 1 : 2]);
    case Kind::Logical:
      return expression.op == Operator::And ? std::ranges::all_of(expression.children, holds)
                                            : std::ranges::any_of(expression.children, holds);
    case Kind::Unary:
    case Kind::Binary:
      if (expression.op == Operator::Not) return !holds(&expression[0]);
      return call(context, function_for(expression.op), evaluate_all(context, expression.children));
    case Kind::Subscript: {
      const Value object = evaluate(context, expression[0]);
      if (const auto* list = object.find<List>()) return list_subscript(context, *list, expression[1]);
      return subscript(context, object, expression[1]);
    }
    default: Value::reject(fmt::format("kgen does not read `{}`", expression.source));
  }
}

}  // namespace kgen::tensor
