#include <algorithm>

#include "language/parser.h"

namespace kgen::syntax {
namespace {

constexpr std::string_view kNoBlock = "expected an indented block";

bool ends_line(TokenKind kind) { return kind == TokenKind::Newline || kind == TokenKind::Dedent; }

bool is_assignable(const Node& target) {
  if (target.is(Kind::Tuple) || target.is(Kind::List) || target.is(Kind::Starred)) {
    return std::ranges::all_of(target.children, [](const Node* item) { return is_assignable(*item); });
  }
  return target.is(Kind::Name) || target.is(Kind::Attribute) || target.is(Kind::Subscript);
}

Operator augmented_operator(std::string_view text) {
  if (text.size() < 2 || text.back() != '=') return Operator::None;
  text.remove_suffix(1);
  for (int op = static_cast<int>(Operator::Add); op <= static_cast<int>(Operator::ShiftRight); ++op) {
    if (operator_symbol(static_cast<Operator>(op)) == text) return static_cast<Operator>(op);
  }
  return Operator::None;
}

}  // namespace

void Parser::statement_or_invalid() {
  const std::size_t start = next_;
  const std::size_t mark = pending_.size();
  try {
    statement();
  } catch (const Failure& failure) {
    // Going back only to the start of the failed line keeps parsing linear, however deep the faults nest.
    while (next_ > start && !ends_line(tokens_[next_ - 1].kind)) --next_;
    pending_.resize(mark);
    const bool line_was_read =
        next_ > start && (at(TokenKind::Dedent) || at(TokenKind::End) || failure.why == kNoBlock);
    Node* node = line_was_read ? make(Kind::Invalid, tokens_[start]) : passed_over(Kind::Invalid);
    node->first_line = tokens_[start].line;
    node->source = {tokens_[start].text.begin(), node->source.end()};
    node->text = failure.why;
    node->location = failure.location;
    pending_.push_back(node);
  }
}

// statement: if | loop | definition | any other compound statement | simple_statements
void Parser::statement() {
  const Descent descent(*this);
  if (at(TokenKind::Indent)) fail("unexpected indent");
  if (at(TokenKind::Name)) {
    const bool may_be_match = at("match") || at("case");
    std::size_t ahead = 0;
    while (may_be_match && peek(ahead + 1).kind != TokenKind::Newline && peek(ahead + 1).kind != TokenKind::End)
      ++ahead;
    if (ahead == 0 || peek(ahead).text != ":") return simple_statements();
    pending_.push_back(passed_over(Kind::Other));
  } else if (at("if")) {
    pending_.push_back(if_statement());
  } else if (at("for") || at("while")) {
    pending_.push_back(loop());
  } else if (at("@") || at("def") || at("class") || (at("async") && peek(1).text == "def")) {
    pending_.push_back(definition());
  } else if (at("try") || at("except") || at("else") || at("finally") || at("with")) {
    pending_.push_back(guarded_block());
  } else if (at("async")) {
    pending_.push_back(passed_over(Kind::Other));
  } else {
    simple_statements();
  }
}

// block: ':' simple_statements | ':' NEWLINE indented_block
Nodes Parser::block() {
  expect(":");
  if (!at(TokenKind::Newline)) {
    const std::size_t mark = pending_.size();
    simple_statements();
    return collect(mark);
  }
  take();
  if (!at(TokenKind::Indent)) fail(kNoBlock);
  return indented_block();
}

// indented_block: INDENT statement+ DEDENT
Nodes Parser::indented_block() {
  const std::size_t mark = pending_.size();
  take();
  while (!at(TokenKind::Dedent) && !at(TokenKind::End)) statement_or_invalid();
  take();
  return collect(mark);
}

// if: ('if' | 'elif') expression block [if | 'else' block]
Node* Parser::if_statement() {
  const Descent descent(*this);
  const Token& start = take();
  const Node* test = expression();
  const Nodes body = block();
  Nodes orelse;
  if (at("elif")) {
    const Node* rest = if_statement();
    orelse = store({&rest, 1});
  } else if (accept("else")) {
    orelse = block();
  }
  Node* node = make(Kind::If, start, {test});
  node->body = body;
  node->orelse = orelse;
  return node;
}

// loop: ('for' targets 'in' expression_list | 'while' expression) block ['else' block]
Node* Parser::loop() {
  const Token& start = take();
  const bool is_for = start.text == "for";
  const std::size_t mark = pending_.size();
  if (is_for) {
    pending_.push_back(expression_list(true));
    if (!is_assignable(*pending_.back())) fail("cannot assign to this");
    expect("in");
  }
  pending_.push_back(is_for ? expression_list() : expression());
  const Nodes header = collect(mark);
  const Nodes body = block();
  const Nodes orelse = accept("else") ? block() : Nodes();
  Node* node = make(is_for ? Kind::For : Kind::While, start, header);
  node->body = body;
  node->orelse = orelse;
  return node;
}

// guarded_block: ('try' | 'else' | 'finally' | 'except' ['*'] [expression_list ['as' NAME]] | 'with' items) block
Node* Parser::guarded_block() {
  const Token& start = take();
  const std::size_t mark = pending_.size();
  std::vector<const Node*> targets;
  if (start.text == "except") accept("*");
  if (start.text == "with" || (start.text == "except" && !at(":"))) with_items(targets);
  const Nodes statements = block();
  pending_.insert(pending_.end(), statements.begin(), statements.end());
  Node* node = make(Kind::Other, start, store(targets));
  node->text = start.text;
  node->body = collect(mark);
  return node;
}

// items: ','.(expression ['as' target])+, with or without brackets around them all
void Parser::with_items(std::vector<const Node*>& targets) {
  bool bracketed = false;
  for (std::size_t ahead = 1, open = at("(") ? 1 : 0; open > 0 && peek(ahead).kind != TokenKind::End; ++ahead) {
    const std::string_view text = peek(ahead).text;
    if (peek(ahead).kind == TokenKind::Newline) break;
    open += static_cast<std::size_t>(text == "(") - static_cast<std::size_t>(text == ")");
    bracketed |= text == "as";
  }
  if (bracketed) take();
  do {
    const Token& first = peek();
    pending_.push_back(make(Kind::Expression, first, {expression()}));
    if (accept("as")) targets.push_back(binary(1));
  } while (accept(",") && !at(")"));
  if (bracketed) expect(")");
}

// definition: ('@' expression NEWLINE)* (['async'] 'def' NAME parameters ['->' expression]
//                                        | 'class' NAME ['(' arguments ')']) block
Node* Parser::definition() {
  const int first_line = peek().line;
  const std::size_t mark = pending_.size();
  while (accept("@")) {
    pending_.push_back(expression());
    if (take().kind != TokenKind::Newline) fail("invalid decorator");
  }
  const Nodes decorators = collect(mark);
  const Token& start = peek();
  accept("async");
  const bool is_class = accept("class");
  if (!is_class) expect("def");
  const std::string_view name = expect_name();
  if (accept("[")) {  // Type parameters, which no kernel can have.
    pending_.push_back(skip_unsupported(start, "a type parameter"));
    expect("]");
  }
  if (!is_class) {
    expect("(");
    parameters(")");
  } else if (accept("(")) {
    arguments();
  }
  const Nodes header = collect(mark);
  const Node* returns = !is_class && accept("->") ? expression() : nullptr;
  const Nodes body = block();
  Node* node = make(is_class ? Kind::Class : Kind::Function, start, header);
  node->first_line = first_line;
  node->text = name;
  node->annotation = returns;
  node->body = body;
  node->decorators = decorators;
  return node;
}

// parameters: ','.('/' | ['*' | '**'] [NAME [':' ['*'] expression] ['=' expression]])* CLOSING
void Parser::parameters(std::string_view closing) {
  while (!accept(closing)) {
    const Token& start = peek();
    const bool special = accept("*") || accept("**") || accept("/");
    const std::string_view name = special && !at(TokenKind::Name) ? "" : expect_name();
    const bool annotated = closing != ":" && accept(":");
    if (annotated && special) accept("*");
    const Node* annotation = annotated ? expression() : nullptr;
    Node* node = accept("=") ? make(Kind::Parameter, start, {expression()}) : make(Kind::Parameter, start);
    node->op = special ? Operator::Multiply : Operator::None;
    node->text = name;
    node->annotation = annotation;
    pending_.push_back(node);
    if (!at(closing)) expect(",");
  }
}

// simple_statements: ';'.simple_statement+ [';'] NEWLINE
void Parser::simple_statements() {
  do {
    pending_.push_back(simple_statement());
  } while (accept(";") && !at(TokenKind::Newline));
  if (!at(TokenKind::Newline)) fail("invalid syntax");
  take();
}

// simple_statement: 'pass' | 'break' | 'continue' | 'return' [expression_list]
//                   | 'assert' expression [',' expression] | 'raise' ... | 'type' NAME ...
//                   | ('del' | 'global' | 'nonlocal') expression_list | import | assignment
Node* Parser::simple_statement() {
  const Token& start = peek();
  if (at("type") && peek(1).kind == TokenKind::Name) {
    take();
    const Node* name = leaf(Kind::Name, take());
    return make(Kind::Assign, start, {name, skip_unsupported(start, "a `type` statement")});
  }
  if (start.kind != TokenKind::Keyword) return assignment();
  if (accept("del") || accept("global") || accept("nonlocal")) {
    const Node* targets = expression_list();
    if (!is_assignable(*targets)) fail("invalid syntax");
    Node* node = make(Kind::Other, start, {targets});
    node->text = start.text;
    return node;
  }
  if (accept("pass")) return make(Kind::Pass, start);
  if (accept("break")) return make(Kind::Break, start);
  if (accept("continue")) return make(Kind::Continue, start);
  if (accept("return")) {
    return at(TokenKind::Newline) || at(";") ? make(Kind::Return, start)
                                             : make(Kind::Return, start, {expression_list()});
  }
  if (accept("assert")) {
    const Node* test = expression();
    if (accept(",")) expression();
    return make(Kind::Assert, start, {test});
  }
  if (accept("raise")) return make(Kind::Expression, start, {skip_unsupported(start, "`raise`")});
  return at("import") || at("from") ? import_statement() : assignment();
}

// assignment: expression_list (('=' expression_list)* | AUGMENTED expression_list
//                              | ':' expression ['=' expression_list])
Node* Parser::assignment() {
  const Token& start = peek();
  const std::size_t mark = pending_.size();
  pending_.push_back(expression_list());
  if (at(TokenKind::Newline) || at(";")) return make(Kind::Expression, start, collect(mark));
  const Node* annotation = accept(":") ? expression() : nullptr;
  const Operator op = augmented_operator(peek().text);
  while (at("=") || (op != Operator::None && pending_.size() == mark + 1)) {
    if (!is_assignable(*pending_.back())) fail("cannot assign to this");
    take();
    pending_.push_back(expression_list());
    if (op != Operator::None) break;
  }
  if (annotation == nullptr && pending_.size() == mark + 1) fail("invalid syntax");
  const Kind kind = annotation != nullptr ? Kind::Annotated : op != Operator::None ? Kind::Augmented : Kind::Assign;
  Node* node = make(kind, start, collect(mark), op);
  node->annotation = annotation;
  return node;
}

// import: 'import' aliases | 'from' '.'* [dotted_name] 'import' ('*' | aliases | '(' aliases ')')
// aliases: ','.(dotted_name ['as' NAME])+
Node* Parser::import_statement() {
  const Token& start = take();
  std::string_view module;
  if (start.text == "from") {
    const char* begin = peek().text.data();
    const char* end = begin;
    while (at(".") || at("...") || at(TokenKind::Name)) {
      end = peek().text.data() + peek().text.size();
      take();
    }
    module = {begin, end};
    expect("import");
  }
  const std::size_t mark = pending_.size();
  const bool parenthesized = accept("(");
  do {
    const Token& first = peek();
    const std::string_view name = at("*") ? take().text : dotted_name();
    const bool renamed = accept("as");
    if (renamed) expect_name();
    Node* alias = renamed ? make(Kind::Alias, first, {leaf(Kind::Name, tokens_[next_ - 1])}) : make(Kind::Alias, first);
    alias->text = name;
    pending_.push_back(alias);
  } while (accept(",") && !at(")"));
  if (parenthesized) expect(")");
  Node* node = make(start.text == "from" ? Kind::ImportFrom : Kind::Import, start, collect(mark));
  node->text = module;
  return node;
}

// dotted_name: '.'.NAME+
std::string_view Parser::dotted_name() {
  const std::string_view first = expect_name();
  std::string_view last = first;
  while (accept(".")) last = expect_name();
  return {first.begin(), last.end()};
}

// Takes one line and the block below it without understanding the line, and notes every name that it may bind.
Node* Parser::passed_over(Kind kind) {
  const Token& start = peek();
  const bool binds_after_as_only = kind == Kind::Other && (at("match") || peek(1).text == "with");
  const std::size_t mark = pending_.size();
  for (bool after_as = false; !at(TokenKind::Newline) && !at(TokenKind::Indent) && !at(TokenKind::End);) {
    const Token& token = take();
    // In `async with lock: count = 1`, what follows the colon binds names too.
    after_as |= token.text == "as" || token.text == ":";
    if (token.kind == TokenKind::Name && (after_as || !binds_after_as_only))
      pending_.push_back(leaf(Kind::Name, token));
  }
  const Nodes names = collect(mark);
  if (at(TokenKind::Newline)) take();
  Nodes body;
  if (at(TokenKind::Indent) && depth_ < kMaxNesting) {
    const Descent descent(*this);
    body = indented_block();
  } else if (at(TokenKind::Indent)) {
    int open = 0;
    do {
      open += static_cast<int>(at(TokenKind::Indent)) - static_cast<int>(at(TokenKind::Dedent));
    } while (take().kind != TokenKind::End && open > 0);
  }
  Node* node = make(kind, start, names);
  node->text = start.text;
  node->body = body;
  return node;
}

}  // namespace kgen::syntax
