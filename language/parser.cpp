#include "language/parser.h"

#include <algorithm>

#include "support/text.h"
#include "support/utf8.h"

namespace kgen::syntax {

Parser::Descent::Descent(Parser& parser) : parser_(parser) {
  if (parser.depth_ >= kMaxNesting) parser.fail(kTooDeep);
  ++parser.depth_;
}

void Parser::parse_file() {
  while (!at(TokenKind::End)) statement_or_invalid();
  tree_.statements = collect(0);
}

void Parser::expect(std::string_view text) {
  if (!accept(text)) fail("invalid syntax");
}

std::string_view Parser::expect_name() {
  if (!at(TokenKind::Name)) fail("expected a name");
  return python_identifier(take().text);
}

void Parser::fail(std::string_view why) const {
  if (at(TokenKind::Invalid))
    why = peek().text.empty() ? "inconsistent indentation" : "invalid character or unclosed string";
  throw Failure{why, {peek().line, peek().column}};
}

Node* Parser::make(Kind kind, const Token& start, Nodes children, Operator op) {
  const Token* last = &tokens_[next_ > 0 ? next_ - 1 : 0];
  while (last > &start && last->text.empty()) --last;
  last = std::max(last, &start);
  Node* node = new (tree_.arena->allocate(sizeof(Node), alignof(Node))) Node{kind, op};
  if (kind == Kind::Unsupported || kind == Kind::Other || kind == Kind::Invalid) tree_.is_plain = false;
  node->location = {start.line, start.column};
  node->first_line = start.line;
  node->last_line = last->line;
  if (last->kind == TokenKind::String) node->last_line += static_cast<int>(std::ranges::count(last->text, '\n'));
  node->source = {start.text.begin(), last->text.end()};
  node->children = children;
  adopt(*node, children);
  return node;
}

Node* Parser::make(Kind kind, const Token& start, std::initializer_list<const Node*> children, Operator op) {
  return make(kind, start, store({children.begin(), children.size()}), op);
}

Node* Parser::leaf(Kind kind, const Token& token) {
  Node* node = make(kind, token);
  node->text = kind == Kind::Name ? python_identifier(token.text) : token.text;
  return node;
}

// A long chain such as a + b + c + ... makes a deep tree without making the parser recurse.
void Parser::adopt(Node& parent, Nodes nodes) const {
  for (const Node* node : nodes) {
    if (node == nullptr) continue;
    if (node->height >= kMaxNesting) fail(kTooDeep);
    parent.height = std::max<std::uint8_t>(parent.height, node->height + 1);
  }
}

Nodes Parser::store(Nodes nodes) {
  if (nodes.empty()) return {};
  const Node** copy = std::pmr::polymorphic_allocator<const Node*>(tree_.arena.get()).allocate(nodes.size());
  std::ranges::copy(nodes, copy);
  return {copy, nodes.size()};
}

Nodes Parser::collect(std::size_t mark) {
  const Nodes nodes = store(Nodes(pending_).subspan(mark));
  pending_.resize(mark);
  return nodes;
}

Tree parse(std::string_view source) {
  Tree tree{source};
  tree.arena =
      std::make_unique<std::pmr::monotonic_buffer_resource>(std::min<std::size_t>(source.size() * 48 + 256, 96 << 10));
  tree.lines = split(source, '\n');
  Parser(tree).parse_file();
  return tree;
}

}  // namespace kgen::syntax
