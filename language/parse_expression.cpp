#include "language/literals.h"
#include "language/parser.h"
#include "support/utf8.h"

namespace kgen::syntax {
namespace {

struct BinaryOperator {
  Operator op = Operator::None;
  int precedence = 0;
};

BinaryOperator binary_operator(const Token& token) {
  if (token.kind != TokenKind::Symbol || token.text.back() == '=') return {};
  const bool doubled = token.text.size() == 2;
  switch (token.text[0]) {
    case '|': return {Operator::BitOr, 1};
    case '^': return {Operator::BitXor, 2};
    case '&': return {Operator::BitAnd, 3};
    case '<': return doubled ? BinaryOperator{Operator::ShiftLeft, 4} : BinaryOperator{};
    case '>': return doubled ? BinaryOperator{Operator::ShiftRight, 4} : BinaryOperator{};
    case '+': return {Operator::Add, 5};
    case '-': return doubled ? BinaryOperator{} : BinaryOperator{Operator::Subtract, 5};
    case '*': return doubled ? BinaryOperator{} : BinaryOperator{Operator::Multiply, 6};
    case '/': return {doubled ? Operator::FloorDivide : Operator::Divide, 6};
    case '%': return {Operator::Modulo, 6};
    case '@': return {Operator::MatrixMultiply, 6};
    default: return {};
  }
}

bool is_opening(const Token& token) { return token.text == "(" || token.text == "[" || token.text == "{"; }
bool is_closing(const Token& token) { return token.text == ")" || token.text == "]" || token.text == "}"; }

bool ends_list(const Token& token) {
  return token.kind == TokenKind::Newline || is_closing(token) || token.text == "=" || token.text == ":" ||
         token.text == ";" || token.text == "in";
}

bool ends_expression(const Token& token) {
  return token.text == "," || token.text == "]" || token.text == ")" || token.kind == TokenKind::Newline;
}

}  // namespace

// expression_list: ','.(['*'] expression)+ [',']
Node* Parser::expression_list(bool is_loop_target) {
  const auto item = [&] {
    const Token& start = peek();
    if (accept("*")) return make(Kind::Starred, start, {binary(1)});
    return is_loop_target ? binary(1) : expression();  // A comparison would take the loop's `in`.
  };
  const Token& start = peek();
  Node* first = item();
  if (!at(",")) return first;
  const std::size_t mark = pending_.size();
  pending_.push_back(first);
  while (accept(",") && !ends_list(peek())) pending_.push_back(item());
  return make(Kind::Tuple, start, collect(mark));
}

// expression: disjunction ['if' disjunction 'else' expression] | lambda | yield | NAME ':=' expression
Node* Parser::expression() {
  const Descent descent(*this);
  const Token& start = peek();
  // Most are one name or number, which need not pass through each level of precedence.
  if ((at(TokenKind::Name) || at(TokenKind::Number)) && ends_expression(peek(1))) return atom();
  if (accept("yield")) return skip_unsupported(start, "`yield`");
  if (at("lambda")) return lambda();
  Node* value = logical(Operator::Or);
  if (accept(":=")) {
    const std::size_t mark = pending_.size();
    pending_.push_back(make(Kind::Assign, start, {value, expression()}));
    return unsupported(start, "`:=`", mark);
  }
  if (!accept("if")) return value;
  const Node* test = logical(Operator::Or);
  expect("else");
  return make(Kind::Conditional, start, {test, value, expression()});
}

// lambda: 'lambda' parameters expression
Node* Parser::lambda() {
  const Token& start = take();
  const std::size_t mark = pending_.size();
  parameters(":");
  pending_.push_back(expression());
  return unsupported(start, "a lambda", mark);
}

// disjunction: 'or'.conjunction+
// conjunction: 'and'.inversion+
Node* Parser::logical(Operator op) {
  const auto operand = [&] { return op == Operator::Or ? logical(Operator::And) : inversion(); };
  const Token& start = peek();
  Node* first = operand();
  if (!at(TokenKind::Keyword) || !at(operator_symbol(op))) return first;
  const std::size_t mark = pending_.size();
  pending_.push_back(first);
  while (accept(operator_symbol(op))) pending_.push_back(operand());
  return make(Kind::Logical, start, collect(mark), op);
}

// inversion: 'not' inversion | comparison
Node* Parser::inversion() {
  const Token& start = peek();
  if (!accept("not")) return comparison();
  const Descent descent(*this);
  return make(Kind::Unary, start, {inversion()}, Operator::Not);
}

// comparison: binary (comparison_operator binary)*
Node* Parser::comparison() {
  const Token& start = peek();
  Node* first = binary(1);
  Operator op = comparison_operator();
  if (op == Operator::None) return first;
  const std::size_t mark = pending_.size();
  pending_.push_back(first);
  for (; op != Operator::None; op = comparison_operator()) {
    const Token& right = peek();
    pending_.push_back(make(Kind::Comparand, right, {binary(1)}, op));
  }
  return make(Kind::Compare, start, collect(mark));
}

Operator Parser::comparison_operator() {
  if (at(TokenKind::Keyword)) {
    if (accept("is")) return accept("not") ? Operator::IsNot : Operator::Is;
    if (accept("in")) return Operator::In;
    if (!accept("not")) return Operator::None;
    expect("in");
    return Operator::NotIn;
  }
  if (accept("<")) return Operator::Less;
  if (accept(">")) return Operator::Greater;
  if (accept("<=")) return Operator::LessEqual;
  if (accept(">=")) return Operator::GreaterEqual;
  if (accept("==")) return Operator::Equal;
  return accept("!=") ? Operator::NotEqual : Operator::None;
}

// binary: unary (BINARY_OPERATOR unary)*, by precedence climbing
Node* Parser::binary(int lowest_precedence) {
  const Token& start = peek();
  Node* left = unary();
  for (auto next = binary_operator(peek()); next.precedence >= lowest_precedence; next = binary_operator(peek())) {
    take();
    left = make(Kind::Binary, start, {left, binary(next.precedence + 1)}, next.op);
  }
  return left;
}

// unary: ('+' | '-' | '~' | 'await') unary | postfix ['**' unary]
Node* Parser::unary() {
  const Token& start = peek();
  const Operator op = at("-")   ? Operator::Minus
                      : at("+") ? Operator::Plus
                      : at("~") ? Operator::Invert
                                : Operator::None;
  if (op != Operator::None) {
    const Descent descent(*this);
    take();
    return make(Kind::Unary, start, {unary()}, op);
  }
  if (accept("await")) {
    pending_.push_back(postfix());
    return unsupported(start, "`await`", pending_.size() - 1);
  }
  Node* base = postfix();
  if (!accept("**")) return base;
  const Descent descent(*this);
  return make(Kind::Binary, start, {base, unary()}, Operator::Power);
}

// postfix: atom ('.' NAME | '(' arguments | '[' subscript_index ']')*
Node* Parser::postfix() {
  const Token& start = peek();
  for (Node* node = atom();;) {
    if (accept(".")) {
      const std::string_view name = expect_name();
      node = make(Kind::Attribute, start, {node});
      node->text = name;
    } else if (accept("(")) {
      const std::size_t mark = pending_.size();
      pending_.push_back(node);
      arguments();
      node = make(Kind::Call, start, collect(mark));
    } else if (accept("[")) {
      const Node* index = subscript_index();
      expect("]");
      node = make(Kind::Subscript, start, {node, index});
    } else {
      return node;
    }
  }
}

// arguments: ','.(['*' | '**' | NAME '='] expression)* ')'
void Parser::arguments() {
  for (bool seen_keyword = false; !accept(")");) {
    const Token& start = peek();
    Node* argument = nullptr;
    if (accept("**")) {
      pending_.push_back(expression());
      argument = unsupported(start, "`**` in a call", pending_.size() - 1);
    } else if (accept("*")) {
      argument = make(Kind::Starred, start, {expression()});
    } else if (at(TokenKind::Name) && peek(1).text == "=") {
      next_ += 2;
      argument = make(Kind::Keyword, start, {expression()});
      argument->text = python_identifier(start.text);
      seen_keyword = true;
    } else {
      if (seen_keyword) fail("a positional argument follows a keyword argument");
      argument = expression();
    }
    pending_.push_back(argument);
    if (at("for") || at("async")) {
      const std::size_t mark = pending_.size() - 1;
      comprehension_clauses();
      pending_.push_back(unsupported(start, "a comprehension", mark));
    }
    if (!at(")")) expect(",");
  }
}

// subscript_index: ','.slice_or_expression+ [',']
Node* Parser::subscript_index() {
  const Token& start = peek();
  Node* first = slice_or_expression();
  if (!at(",")) return first;
  const std::size_t mark = pending_.size();
  pending_.push_back(first);
  while (accept(",") && !at("]")) pending_.push_back(slice_or_expression());
  return make(Kind::Tuple, start, collect(mark));
}

// slice_or_expression: ['*'] expression | [expression] ':' [expression] [':' [expression]]
Node* Parser::slice_or_expression() {
  const auto bound = [&] { return at(":") || at(",") || at("]") ? nullptr : expression(); };
  const Token& start = peek();
  if (accept("*")) return make(Kind::Starred, start, {expression()});
  Node* lower = at(":") ? nullptr : expression();
  if (!accept(":")) return lower;
  const Node* upper = bound();
  return make(Kind::Slice, start, {lower, upper, accept(":") ? bound() : nullptr});
}

// atom: NAME | NUMBER | STRING+ | 'True' | 'False' | 'None' | '...' | bracketed
Node* Parser::atom() {
  if (at(TokenKind::Name)) return leaf(Kind::Name, take());
  if (at(TokenKind::Number)) {
    if (is_plain_number(peek().text)) return leaf(Kind::Number, take());
    Node* node = leaf(Kind::Unsupported, take());
    node->text = "this number";
    return node;
  }
  if (at(TokenKind::String)) return strings();
  if (at("(")) return bracketed(")");
  if (at("[")) return bracketed("]");
  if (at("{")) return bracketed("}");
  if (at("True") || at("False") || at("None") || at("...")) return leaf(Kind::Singleton, take());
  fail("invalid syntax");
}

// bracketed: '(' items ')' | '[' items ']' | '{' ','.(expression ':' expression)* '}' | set | comprehension
Node* Parser::bracketed(std::string_view closing) {
  const Token& start = take();
  const std::size_t mark = pending_.size();
  Node* last = nullptr;
  bool has_comma = false;
  std::string_view oddity;
  while (!at(closing)) {
    const Token& first = peek();
    const bool merges = closing == "}" && accept("**");
    last = !merges && accept("*") ? make(Kind::Starred, first, {binary(1)}) : expression();
    pending_.push_back(merges ? make(Kind::Starred, first, {last}) : last);
    if (merges) {
      pending_.push_back(leaf(Kind::Pass, first));
    } else if (closing == "}" && accept(":")) {
      pending_.push_back(expression());
    } else if (closing == "}") {
      oddity = "a set";
    }
    if (at("for") || at("async")) {
      oddity = "a comprehension";
      comprehension_clauses();
    }
    if (at(closing)) break;
    expect(",");
    has_comma = true;
  }
  expect(closing);
  if (!oddity.empty()) return unsupported(start, oddity, mark);
  if (closing == ")" && last != nullptr && !has_comma) {
    pending_.resize(mark);
    return last;
  }
  return make(closing == ")" ? Kind::Tuple : closing == "]" ? Kind::List : Kind::Dict, start, collect(mark));
}

// comprehension_clauses: (['async'] 'for' targets 'in' disjunction ('if' disjunction)*)+
void Parser::comprehension_clauses() {
  const Descent descent(*this);
  while (at("for") || accept("async")) {
    const Token& start = peek();
    expect("for");
    const Node* target = expression_list(true);
    expect("in");
    pending_.push_back(make(Kind::For, start, {target, logical(Operator::Or)}));
    while (accept("if")) pending_.push_back(logical(Operator::Or));
  }
}

Node* Parser::strings() {
  const Token& start = peek();
  const std::size_t mark = pending_.size();
  bool plain = true;
  while (at(TokenKind::String)) {
    plain &= peek().text.find_first_not_of("rRuU") == peek().text.find_first_of("'\"");
    pending_.push_back(leaf(Kind::String, take()));
  }
  Node* node = make(plain ? Kind::String : Kind::Unsupported, start, collect(mark));
  if (!plain) node->text = "a formatted string or bytes";
  return node;
}

// Its parts are pending_[mark...].
Node* Parser::unsupported(const Token& start, std::string_view what, std::size_t mark) {
  Node* node = make(Kind::Unsupported, start, collect(mark));
  node->text = what;
  return node;
}

// Skips to the bracket that encloses the construct, or to the end of the statement.
Node* Parser::skip_unsupported(const Token& start, std::string_view what) {
  for (int open = 0; !at(TokenKind::Newline) && !at(TokenKind::End) && !at(";"); take()) {
    if (open == 0 && is_closing(peek())) break;
    open += static_cast<int>(is_opening(peek())) - static_cast<int>(is_closing(peek()));
  }
  return unsupported(start, what, pending_.size());
}

}  // namespace kgen::syntax
