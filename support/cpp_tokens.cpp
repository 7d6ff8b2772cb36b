#include "support/cpp_tokens.h"

#include <algorithm>

#include "support/words.h"

namespace kgen {
namespace {

std::size_t length_through(std::string_view text, std::string_view end, std::size_t from) {
  const std::size_t at = text.find(end, from);
  return at == std::string_view::npos ? text.size() : at + end.size();
}

// Up to the first `end` or line ending that no backslash escapes.
std::size_t escaped_length(std::string_view text, char end) {
  std::size_t at = 1;
  while (at < text.size() && text[at] != end && text[at] != '\n') at += text[at] == '\\' ? 2 : 1;
  return std::min(at + 1, text.size());
}

std::size_t token_length(std::string_view text) {
  if (text.starts_with("/*")) return length_through(text, "*/", 2);
  if (text.starts_with("//") || text.starts_with('#')) return escaped_length(text, '\n');
  if (text.starts_with('"') || text.starts_with('\'')) return escaped_length(text, text.front());
  if (text.starts_with("::") || text.starts_with("->")) return 2;
  std::size_t length = words::word_at(text, 0).size();
  const bool is_number = text.front() >= '0' && text.front() <= '9';
  while (is_number && text.substr(length).starts_with('\'')) length += 1 + words::word_at(text, length + 1).size();
  return std::max<std::size_t>(length, 1);
}

}  // namespace

std::vector<std::string_view> cpp_tokens(std::string_view code) {
  std::vector<std::string_view> tokens;
  while (!code.empty()) {
    const std::string_view token = code.substr(0, token_length(code));
    code.remove_prefix(token.size());
    const bool is_space = static_cast<unsigned char>(token.front()) <= ' ';
    if (!is_space && !token.starts_with("//") && !token.starts_with("/*")) tokens.push_back(token);
  }
  return tokens;
}

}  // namespace kgen
