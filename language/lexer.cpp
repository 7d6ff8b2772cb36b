#include "language/lexer.h"

#include <algorithm>
#include <array>

#include "support/ranges.h"
#include "support/text.h"

namespace kgen::syntax {
namespace {

constexpr std::array<std::string_view, 35> kKeywords = {
    "False", "None",     "True",  "and",    "as",   "assert", "async",  "await",    "break",
    "class", "continue", "def",   "del",    "elif", "else",   "except", "finally",  "for",
    "from",  "global",   "if",    "import", "in",   "is",     "lambda", "nonlocal", "not",
    "or",    "pass",     "raise", "return", "try",  "while",  "with",   "yield"};

// Formatted strings can hold strings, which can be formatted in turn.
constexpr int kMaxStringNesting = 20;

bool is_quote(char c) { return c == '"' || c == '\''; }
constexpr bool starts_name(char c) { return ((c | 32) >= 'a' && (c | 32) <= 'z') || c == '_' || (c & 0x80) != 0; }

bool continues_name(char c) {
  static constexpr auto kContinues = [] {
    std::array<bool, 256> table{};
    for (int byte = 0; byte < 256; ++byte)
      table[byte] = starts_name(static_cast<char>(byte)) || is_digit(static_cast<char>(byte));
    return table;
  }();
  return kContinues[static_cast<unsigned char>(c)];
}

// For each first letter, a bit for each length of keyword. It rules out most names at once.
constexpr auto kKeywordLengths = [] {
  std::array<std::uint16_t, 256> lengths{};
  for (const std::string_view keyword : kKeywords) lengths[keyword[0]] |= 1 << keyword.size();
  return lengths;
}();

bool is_keyword(std::string_view word) {
  return word.size() <= 8 && (kKeywordLengths[static_cast<unsigned char>(word[0])] >> word.size() & 1) != 0 &&
         std::ranges::any_of(kKeywords,
                             [&](std::string_view keyword) { return keyword[0] == word[0] && keyword == word; });
}

bool is_string_prefix(std::string_view word) {
  return word.size() <= 2 && word.find_first_not_of("rRbBuUfFtT") == std::string_view::npos;
}

// Python measures indentation twice, with tabs of 8 and of 1, and rejects a file where the two disagree.
struct Indentation {
  int wide = 0;
  int narrow = 0;
};

class Lexer {
 public:
  explicit Lexer(std::string_view source) : source_(source) { tokens_.reserve(source.size() / 3 + 4); }

  std::vector<Token> run() {
    while (position_ < source_.size()) {
      if (read_indentation()) read_logical_line();
    }
    for (; levels_.size() > 1; levels_.pop_back()) add(TokenKind::Dedent, position_);
    add(TokenKind::End, position_);
    return std::move(tokens_);
  }

 private:
  char peek(std::size_t ahead = 0) const {
    return position_ + ahead < source_.size() ? source_[position_ + ahead] : '\n';
  }

  void add(TokenKind kind, std::size_t start) {
    tokens_.emplace_back() = {
        kind, line_, static_cast<int>(start - line_start_), {source_.data() + start, position_ - start}};
  }

  void advance() {
    if (position_ == source_.size()) return;
    if (source_[position_++] == '\n') {
      ++line_;
      line_start_ = position_;
    }
  }

  void skip_comment() { position_ = std::min(source_.find('\n', position_), source_.size()); }

  // False if the line holds no code.
  bool read_indentation() {
    Indentation found;
    for (;; ++position_) {
      if (peek() == ' ') {
        found = {found.wide + 1, found.narrow + 1};
      } else if (peek() == '\t') {
        found = {found.wide / 8 * 8 + 8, found.narrow + 1};
      } else if (peek() == '\f') {
        found = {};
      } else {
        break;
      }
    }
    if (peek() == '#') skip_comment();
    if (peek() == '\n') {
      advance();
      return false;
    }
    if (found.wide > levels_.back().wide) {
      const bool consistent = found.narrow > levels_.back().narrow;
      levels_.push_back(found);
      add(TokenKind::Indent, position_);
      if (!consistent) add(TokenKind::Invalid, position_);
      return true;
    }
    // A line between two levels stays in the inner block, so that the fault counts against that block.
    for (; levels_.size() > 1 && found.wide <= levels_[levels_.size() - 2].wide; levels_.pop_back()) {
      add(TokenKind::Dedent, position_);
    }
    if (found.wide != levels_.back().wide || found.narrow != levels_.back().narrow) add(TokenKind::Invalid, position_);
    return true;
  }

  // An unclosed bracket ends here instead of swallowing the rest of the file.
  bool next_line_starts_definition() const {
    const std::string_view rest = source_.substr(std::min(position_ + 1, source_.size()));
    return rest.empty() || rest.starts_with("def ") || rest.starts_with("class ") || rest.starts_with("@wp.");
  }

  void read_logical_line() {
    for (int brackets = 0;;) {
      const char c = peek();
      const std::size_t start = position_;
      if (c == ' ' || c == '\t' || c == '\f') {
        ++position_;
      } else if (c == '\n') {
        const bool ends = brackets <= 0 || next_line_starts_definition();
        if (ends) add(TokenKind::Newline, start);
        advance();
        if (ends) return;
      } else if (c == '#') {
        skip_comment();
      } else if (c == '\\' && peek(1) == '\n') {
        ++position_;
        advance();
      } else if (starts_name(c)) {
        read_word();
      } else if (is_digit(c) || (c == '.' && is_digit(peek(1)))) {
        read_number();
      } else if (is_quote(c)) {
        read_string(start);
      } else {
        brackets +=
            static_cast<int>(c == '(' || c == '[' || c == '{') - static_cast<int>(c == ')' || c == ']' || c == '}');
        read_symbol();
      }
    }
  }

  void read_word() {
    const std::size_t start = position_;
    position_ = std::find_if_not(source_.begin() + start, source_.end(), [](char c) { return continues_name(c); }) -
                source_.begin();
    const std::string_view word = source_.substr(start, position_ - start);
    if (is_quote(peek()) && is_string_prefix(word)) {
      read_string(start);
    } else {
      add(is_keyword(word) ? TokenKind::Keyword : TokenKind::Name, start);
    }
  }

  // Takes all that could belong to a number; the parser judges it.
  void read_number() {
    const std::size_t start = position_;
    const bool hexadecimal = peek() == '0' && (peek(1) | 32) == 'x';
    while (continues_name(peek()) || peek() == '.') {
      const bool signed_exponent = !hexadecimal && (peek() | 32) == 'e' && (peek(1) == '+' || peek(1) == '-');
      position_ += signed_exponent ? 2 : 1;
    }
    add(TokenKind::Number, start);
  }

  void read_symbol() {
    const std::size_t start = position_;
    const char c = source_[position_++];
    if (c == '.' && peek() == '.' && peek(1) == '.') position_ += 2;
    if (c == '-' && peek() == '>') {
      ++position_;
    } else if ((peek() == c || peek() == '=') && contains(std::string_view("+-*/%&|^@<>=!:"), c)) {
      if ((c == '*' || c == '/' || c == '<' || c == '>') && peek() == c) ++position_;
      if (peek() == '=') ++position_;
    }
    const bool known = c > ' ' && c < 127 && c != '$' && c != '?' && c != '`' && c != '\\';
    add(known ? TokenKind::Symbol : TokenKind::Invalid, start);
  }

  void read_string(std::size_t start) {
    Token token{TokenKind::String, line_, static_cast<int>(start - line_start_), {}};
    if (!skip_string(source_.substr(start, position_ - start), 0)) token.kind = TokenKind::Invalid;
    token.text = source_.substr(start, position_ - start);
    tokens_.push_back(token);
  }

  // From the opening quote to just past the closing one. False if there is none.
  bool skip_string(std::string_view prefix, int nesting) {
    const bool formatted = prefix.find_first_of("fFtT") != std::string_view::npos;
    const char quote = peek();
    const bool triple = peek(1) == quote && peek(2) == quote;
    const std::string_view closing = source_.substr(position_, triple ? 3 : 1);
    position_ += closing.size();
    while (position_ < source_.size() && (triple || peek() != '\n')) {
      if (peek() == quote && source_.substr(position_).starts_with(closing)) {
        position_ += closing.size();
        return true;
      }
      if (formatted && peek() == '{' && peek(1) != '{') {
        if (!skip_replacement_field(nesting + 1)) return false;
        continue;
      }
      const bool pair = peek() == '\\' ? !formatted || peek(1) != '{' : formatted && peek() == '{';
      if (pair) advance();
      advance();
    }
    return false;
  }

  // Since Python 3.12 a {field} may hold comments and any string, even one in the quotes of the string around it.
  bool skip_replacement_field(int nesting) {
    if (nesting > kMaxStringNesting) return false;
    bool in_format_specifier = false;
    for (int depth = 0; position_ < source_.size();) {
      const char c = peek();
      if (is_quote(c) && !in_format_specifier) {
        std::size_t word = position_;
        while (continues_name(source_[word - 1])) --word;
        const std::string_view prefix = source_.substr(word, position_ - word);
        if (!skip_string(is_string_prefix(prefix) ? prefix : "", nesting)) return false;
        continue;
      }
      if (c == '#' && !in_format_specifier) {
        skip_comment();
        continue;
      }
      if (c == '{' && in_format_specifier) {
        if (!skip_replacement_field(nesting + 1)) return false;
        continue;
      }
      advance();
      in_format_specifier |= c == ':' && depth == 1;
      if (!in_format_specifier && (c == '{' || c == '(' || c == '[')) ++depth;
      if ((c == '}' || (!in_format_specifier && (c == ')' || c == ']'))) && --depth == 0) return true;
    }
    return false;
  }

  std::string_view source_;
  std::size_t position_ = 0;
  std::size_t line_start_ = 0;
  int line_ = 1;
  std::vector<Indentation> levels_{1};
  std::vector<Token> tokens_;
};

}  // namespace

std::vector<Token> tokenize(std::string_view source) { return Lexer(source).run(); }

}  // namespace kgen::syntax
