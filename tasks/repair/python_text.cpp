#include "tasks/repair/python_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "language/lexer.h"
#include "language/specification/specification.h"
#include "language/syntax.h"
#include "support/utf8.h"
#include "support/words.h"
#include "tasks/repair/fault.h"

namespace kgen::repair {
namespace {

constexpr std::size_t kShortestQuote = 4;  // Any specification has a `0` or an `i`.

std::string without_docstrings(std::string_view source) {
  const syntax::Tree tree = syntax::parse(source);
  std::vector<Edit> edits;
  for (const syntax::Node* statement : tree.statements) {
    syntax::walk(*statement, [&](const syntax::Node& node) {
      if (node.body.size() < 2) return;
      const syntax::Node& first = *node.body[0];
      const bool is_docstring = first.is(syntax::Kind::Expression) && first[0].is(syntax::Kind::String);
      if (is_docstring && first.last_line < node.body[1]->first_line) edits.push_back({first.source});
    });
  }
  return edited(source, std::move(edits));
}

// What lies between two tokens on different lines.
std::string bare_line_break(std::string_view gap) {
  if (python_strip(gap).starts_with('\\')) return std::string(gap);
  const std::string_view indentation = gap.substr(gap.rfind('\n') + 1);
  const auto blank_lines = indentation.empty() ? std::ranges::count(gap, '\n') - 1 : 0;
  return std::string(1 + std::min<std::size_t>(blank_lines, 2), '\n').append(indentation);
}

bool has_word(std::string_view text, std::string_view word) {
  bool found = false;
  words::for_each_match(text, word, [&](std::size_t at) {
    found = found || (words::starts_word(text, at) && words::word_at(text, at) == word);
  });
  return found;
}

void rename_locals(std::string_view source, const syntax::Node& function, std::vector<Edit>& edits) {
  std::map<std::string_view, std::string> names;
  int number = 0;
  const auto name_anew = [&](const syntax::Node& local) {
    const bool is_parameter = std::ranges::count(function.children, local.text, &syntax::Node::text) > 0;
    if (is_parameter || names.contains(local.text)) return;
    std::string& name = names[local.text];
    while (name.empty() || has_word(source, name)) name = fmt::format("t{}", ++number);
  };
  syntax::walk(function, [&](const syntax::Node& node) {
    for (const syntax::Node* target : syntax::targets_of(node)) syntax::for_each_bound_name(*target, name_anew);
  });
  syntax::walk(function, [&](const syntax::Node& node) {
    if (node.is(syntax::Kind::Name) && names.contains(node.text)) edits.push_back({node.source, names[node.text]});
  });
}

}  // namespace

std::string bare_python(std::string_view source) {
  using enum syntax::TokenKind;
  const std::string code = without_docstrings(source);
  std::string text;
  std::string_view previous;
  for (const syntax::Token& token : syntax::tokenize(code)) {
    if (token.kind == Newline || token.kind == Indent || token.kind == Dedent || token.kind == End) continue;
    const std::string_view gap = previous.empty() ? "" : std::string_view(previous.end(), token.text.begin());
    text += gap.find('\n') == words::npos ? std::string(gap) : bare_line_break(gap);
    text += previous = token.text;
  }
  return text + '\n';
}

std::string specification_apart(std::string_view source, std::string_view purpose, const Dialect& dialect) {
  const syntax::Tree tree = syntax::parse(source);
  std::vector<Edit> edits;
  for (const syntax::Node* statement : tree.statements) {
    if (statement->is(syntax::Kind::Function)) rename_locals(source, *statement, edits);
  }
  const std::string renamed = edited(source, std::move(edits));
  return specification_of(syntax::parse(renamed), purpose, dialect);
}

bool quotes_place(std::string_view text, std::string_view source, std::string_view place) {
  std::string_view part = python_strip(lines_around(source, place.substr(0, 0)));
  const std::string_view word = words::word_at(part, 0);
  if (words::is_one_of(word, {"if", "elif", "while", "return"})) {
    part = part.substr(0, part.rfind(':')).substr(word.size());
  } else if (const std::size_t sign = part.find("= "); sign != words::npos) {
    part = place.begin() < part.begin() + sign ? part.substr(0, part.rfind(' ', sign)) : part.substr(sign + 1);
  }
  part = python_strip(part);
  return part.size() >= kShortestQuote && text.find(part) != words::npos;
}

}  // namespace kgen::repair
