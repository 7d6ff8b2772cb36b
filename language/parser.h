// The recursive-descent parser behind syntax::parse(). Private to language/.
#pragma once

#include <initializer_list>
#include <vector>

#include "language/lexer.h"
#include "language/syntax.h"

namespace kgen::syntax {

class Parser {
 public:
  explicit Parser(Tree& tree) : tree_(tree), tokens_(tokenize(tree.source)) {}

  void parse_file();

 private:
  // Unwinds to the enclosing statement, which becomes an Invalid node.
  struct Failure {
    std::string_view why;
    SourceLocation location;
  };

  // Bounds the parser's own recursion.
  class Descent {
   public:
    explicit Descent(Parser& parser);
    ~Descent() { --parser_.depth_; }

   private:
    Parser& parser_;
  };

  // parse_statement.cpp
  void statement_or_invalid();
  void statement();
  Nodes block();
  Nodes indented_block();
  Node* if_statement();
  Node* loop();
  Node* guarded_block();
  void with_items(std::vector<const Node*>& targets);
  Node* definition();
  void parameters(std::string_view closing);
  void simple_statements();
  Node* simple_statement();
  Node* assignment();
  Node* import_statement();
  std::string_view dotted_name();
  Node* passed_over(Kind kind);

  // parse_expression.cpp
  Node* expression_list(bool is_loop_target = false);
  Node* expression();
  Node* logical(Operator op);
  Node* inversion();
  Node* comparison();
  Operator comparison_operator();
  Node* binary(int lowest_precedence);
  Node* unary();
  Node* postfix();
  void arguments();
  Node* subscript_index();
  Node* slice_or_expression();
  Node* atom();
  Node* bracketed(std::string_view closing);
  void comprehension_clauses();
  Node* lambda();
  Node* strings();
  Node* unsupported(const Token& start, std::string_view what, std::size_t mark);
  Node* skip_unsupported(const Token& start, std::string_view what);

  // parser.cpp
  const Token& peek(std::size_t ahead = 0) const { return tokens_[std::min(next_ + ahead, tokens_.size() - 1)]; }
  bool at(TokenKind kind) const { return peek().kind == kind; }
  // Only keywords and symbols are asked for, and no other token has their text.
  bool at(std::string_view text) const { return peek().text == text; }
  const Token& take() { return tokens_[at(TokenKind::End) ? next_ : next_++]; }
  bool accept(std::string_view text) { return at(text) && ++next_ != 0; }
  void expect(std::string_view text);
  std::string_view expect_name();
  [[noreturn]] void fail(std::string_view why) const;

  // A node that spans from `start` to the last token taken.
  Node* make(Kind kind, const Token& start, Nodes children = {}, Operator op = Operator::None);
  Node* make(Kind kind, const Token& start, std::initializer_list<const Node*> children, Operator op = Operator::None);
  Node* leaf(Kind kind, const Token& token);
  void adopt(Node& parent, Nodes nodes) const;
  Nodes store(Nodes nodes);
  Nodes collect(std::size_t mark);  // Moves pending_[mark...] into the arena.

  Tree& tree_;
  std::vector<Token> tokens_;
  std::size_t next_ = 0;
  std::vector<const Node*> pending_;  // A stack of the lists being built.
  int depth_ = 0;
};

inline constexpr std::string_view kTooDeep = "nested more deeply than kgen's limit of 200 levels";

}  // namespace kgen::syntax
