// Splits Python text into tokens. It never fails: what Python would reject becomes an Invalid token.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace kgen::syntax {

enum class TokenKind : std::uint8_t { Name, Keyword, Number, String, Symbol, Newline, Indent, Dedent, Invalid, End };

struct Token {
  TokenKind kind;
  int line;
  int column;
  std::string_view text;
};

// The text must use "\n" alone for line ends. The last token is End.
std::vector<Token> tokenize(std::string_view source);

}  // namespace kgen::syntax
