// How CUDA spells each type, number and operation.
#include <fmt/core.h>

#include <cmath>

#include "tensor/print/writer.h"

namespace kgen::tensor {
namespace {

constexpr std::size_t kSignatureWidth = 100;

const std::map<Op, std::string_view> kFloatFunctions = {
    {Op::Pow, "powf"},   {Op::Min, "fminf"},       {Op::Max, "fmaxf"},  {Op::Atan2, "atan2f"},
    {Op::Abs, "fabsf"},  {Op::Floor, "floorf"},    {Op::Ceil, "ceilf"}, {Op::Round, "rintf"},
    {Op::Sqrt, "sqrtf"}, {Op::Rsqrt, "rsqrtf"},    {Op::Exp, "expf"},   {Op::Expm1, "expm1f"},
    {Op::Log, "logf"},   {Op::Log1p, "log1pf"},    {Op::Sin, "sinf"},   {Op::Cos, "cosf"},
    {Op::Tanh, "tanhf"}, {Op::Sigmoid, "sigmoid"}, {Op::Erf, "erff"}};

const std::map<Op, std::string_view> kIntegerFunctions = {
    {Op::Min, "min"}, {Op::Max, "max"}, {Op::Abs, "abs"}, {Op::FloorDiv, "floor_div"}, {Op::Mod, "floor_mod"}};

const std::map<Op, std::pair<std::string_view, Binding>> kInfixes = {{Op::Add, {"+", Binding::Sum}},
                                                                     {Op::Sub, {"-", Binding::Sum}},
                                                                     {Op::Mul, {"*", Binding::Product}},
                                                                     {Op::Div, {"/", Binding::Product}},
                                                                     {Op::Square, {"*", Binding::Product}},
                                                                     {Op::And, {"&", Binding::Bits}},
                                                                     {Op::Or, {"|", Binding::Bits}},
                                                                     {Op::Xor, {"^", Binding::Bits}},
                                                                     {Op::Less, {"<", Binding::Comparison}},
                                                                     {Op::LessEqual, {"<=", Binding::Comparison}},
                                                                     {Op::Greater, {">", Binding::Comparison}},
                                                                     {Op::GreaterEqual, {">=", Binding::Comparison}},
                                                                     {Op::Equal, {"==", Binding::Comparison}},
                                                                     {Op::NotEqual, {"!=", Binding::Comparison}}};

bool is_digits(const Expression& value) { return value.text.find_first_not_of("-0123456789") == std::string::npos; }

Expression widened(const ProgramWriter& writer, const Expression& value) {
  if (!value.is_int) return value;
  if (is_digits(value)) return {value.text + "LL", value.binding};
  return {writer.cast("long long", value), Binding::Prefix};
}

Expression converted(const ProgramWriter& writer, Type to, Type from, const Expression& value) {
  if (c_type(to) == c_type(from)) return value;
  if (to == Type::Bool) return {value.operand(Binding::Sum) + " != 0", Binding::Comparison};
  if (from == Type::Bool) {
    return {fmt::format("{} ? {} : {}", value.operand(Binding::Or), literal(to, 1).text, literal(to, 0).text),
            Binding::Conditional, to == Type::Int64};
  }
  if (from == Type::Int32 && to == Type::Int64) return {value.text, value.binding, true};
  if (value.is_int && to == Type::Int32) return {value.text, value.binding};
  return {writer.cast(c_type(to), value), Binding::Prefix};
}

void add_function_for(ProgramWriter& writer, Op op, Type type) {
  if (op == Op::Sigmoid) writer.need("__device__ float sigmoid(float x) { return 1.0f / (1.0f + expf(-x)); }\n");
  if (op == Op::FloorDiv) {
    writer.need(
        fmt::format("// Rounds down, as PyTorch does. The divisor is positive.\n"
                    "__device__ {0} floor_div({0} a, {0} b) {{ return a / b - (a % b < 0 ? 1 : 0); }}\n",
                    c_type(type)));
  }
  if (op == Op::Mod) {
    writer.need(
        fmt::format("// Never negative, as in PyTorch. The divisor is positive.\n"
                    "__device__ {0} floor_mod({0} a, {0} b) {{ return (a % b + b) % b; }}\n",
                    c_type(type)));
  }
}

Expression infix(const ProgramWriter& writer, Op op, Type type, Expression left, const Expression& right) {
  auto [symbol, binding] = kInfixes.at(op);
  if (type == Type::Bool && op == Op::And) std::tie(symbol, binding) = std::pair("&&", Binding::And);
  if (type == Type::Bool && op == Op::Or) std::tie(symbol, binding) = std::pair("||", Binding::Or);
  if (binding >= Binding::Sum && left.is_int && right.is_int && !is_digits(left) && !is_digits(right) && op != Op::Sub)
    left = widened(writer, left);
  // Brackets that C++ does not need still help where readers forget its rules.
  const Binding tighter = binding == Binding::Bits ? Binding::Prefix
                          : binding == Binding::Or ? Binding::Bits
                                                   : static_cast<Binding>(static_cast<int>(binding) + 1);
  const bool chains = binding != Binding::Comparison && binding != Binding::Bits && left.binding == binding;
  return {fmt::format("{} {} {}", chains ? left.text : left.operand(tighter), symbol, right.operand(tighter)), binding,
          type == Type::Int64 && left.is_int && right.is_int};
}

}  // namespace

std::string_view c_type(Type type) { return type == Type::Float16 ? "float" : stored_type(type); }

std::string_view stored_type(Type type) {
  constexpr std::string_view kNames[] = {"bool", "int", "long long", "half", "float"};
  return kNames[static_cast<int>(type)];
}

Expression literal(Type type, double value) {
  const Binding binding = value < 0 ? Binding::Prefix : Binding::Primary;
  if (type == Type::Bool) return {value != 0 ? "true" : "false"};
  if (!is_float(type)) return {std::to_string(static_cast<std::int64_t>(value)), binding, type == Type::Int64};
  if (std::isinf(value)) return {value < 0 ? "-INFINITY" : "INFINITY", binding};
  std::string text = fmt::format(fmt::runtime(std::abs(value) >= 1e6 ? "{:g}" : "{}"), static_cast<float>(value));
  if (std::stof(text) != static_cast<float>(value)) text = fmt::format("{:.9g}", value);
  if (const std::size_t exponent = text.find('e'); exponent != std::string::npos) {
    if (text[exponent + 2] == '0') text.erase(exponent + 2, 1);
    std::erase(text, '+');
  } else if (text.find('.') == std::string::npos) {
    text += ".0";
  }
  return {text + "f", binding};
}

Expression spell(ProgramWriter& writer, Op op, Type type, Type operand_type, const std::vector<Expression>& operands) {
  const Expression& first = operands.front();
  switch (op) {
    case Op::Cast: return converted(writer, type, operand_type, first);
    case Op::Neg: return {"-" + first.operand(Binding::Primary), Binding::Prefix, first.is_int};
    case Op::Not:
      return {(type == Type::Bool ? "!" : "~") + first.operand(Binding::Primary), Binding::Prefix, first.is_int};
    case Op::Where:
      return {fmt::format("{} ? {} : {}", first.operand(Binding::Or), operands[1].operand(Binding::Or),
                          operands[2].operand(Binding::Or)),
              Binding::Conditional, operands[1].is_int && operands[2].is_int};
    default: break;
  }
  if (kInfixes.contains(op)) return infix(writer, op, type, first, operands.back());
  const bool is_int = first.is_int && operands.back().is_int;
  add_function_for(writer, op, is_int ? Type::Int32 : type);
  std::string arguments;
  for (const Expression& operand : operands)
    arguments += (arguments.empty() ? "" : ", ") + (is_int ? operand : widened(writer, operand)).text;
  return {fmt::format("{}({})", (is_float(type) ? kFloatFunctions : kIntegerFunctions).at(op), arguments),
          Binding::Primary, is_int};
}

std::string parameter_list(std::string head, const std::vector<std::string>& parameters) {
  std::size_t line_start = 0;
  head += "(";
  for (const std::string& parameter : parameters) {
    const bool is_first = &parameter == &parameters.front();
    if (!is_first) head += ",";
    if (head.size() - line_start + parameter.size() + 4 > kSignatureWidth) {
      line_start = head.size() + 1;
      head += "\n    ";
    } else if (!is_first) {
      head += " ";
    }
    head += parameter;
  }
  return head + ")";
}

}  // namespace kgen::tensor
