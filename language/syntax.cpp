#include "language/syntax.h"

#include <algorithm>
#include <array>

namespace kgen::syntax {
namespace {

struct OperatorNames {
  std::string_view symbol;
  std::string_view builtin;
};

// In the order of Operator.
constexpr std::array<OperatorNames, 30> kOperators = {{
    {"", ""},           {"+", "add"},     {"-", "sub"},  {"*", "mul"},     {"@", "mul"},    {"/", "div"},
    {"//", "floordiv"}, {"%", "mod"},     {"**", "pow"}, {"&", "bit_and"}, {"|", "bit_or"}, {"^", "bit_xor"},
    {"<<", "lshift"},   {">>", "rshift"}, {"+", "pos"},  {"-", "neg"},     {"~", "invert"}, {"not", "unot"},
    {"and", ""},        {"or", ""},       {"<", ""},     {"<=", ""},       {">", ""},       {">=", ""},
    {"==", ""},         {"!=", ""},       {"is", ""},    {"is not", ""},   {"in", ""},      {"not in", ""},
}};

}  // namespace

std::string_view operator_symbol(Operator op) { return kOperators[static_cast<int>(op)].symbol; }
std::string_view operator_builtin(Operator op) { return kOperators[static_cast<int>(op)].builtin; }

Nodes targets_of(const Node& statement) {
  switch (statement.kind) {
    case Kind::Assign: return statement.children.first(statement.children.size() - 1);
    case Kind::Augmented:
    case Kind::Annotated:
    case Kind::For: return statement.children.first(1);
    default: return {};
  }
}

const Node& attribute_root(const Node& node) {
  const Node* root = &node;
  while (root->is(Kind::Attribute)) root = root->children[0];
  return *root;
}

const Node& decorator_name(const Node& decorator) {
  return *(decorator.is(Kind::Call) ? decorator.children[0] : &decorator);
}

bool has_decorator(const Node& definition, std::string_view name) {
  return std::ranges::any_of(definition.decorators,
                             [&](const Node* node) { return decorator_name(*node).text == name; });
}

void refuse(std::string_view reason, const Node& at, const std::string& message) {
  throw Refusal(reason, message, at.location);
}

}  // namespace kgen::syntax
