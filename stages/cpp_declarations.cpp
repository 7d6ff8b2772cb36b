#include "stages/cpp_declarations.h"

#include <algorithm>
#include <span>

#include "support/words.h"

namespace kgen {
namespace {

using Tokens = std::span<const std::string_view>;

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

std::vector<std::string_view> tokenize(std::string_view code) {
  std::vector<std::string_view> tokens;
  while (!code.empty()) {
    const std::string_view token = code.substr(0, token_length(code));
    code.remove_prefix(token.size());
    const bool is_space = static_cast<unsigned char>(token.front()) <= ' ';
    if (!is_space && !token.starts_with("//") && !token.starts_with("/*")) tokens.push_back(token);
  }
  return tokens;
}

// What stands before a declaration's first brace.
struct Head {
  std::string_view name;
  bool ends_with_semicolon = false;  // Its braces do not end it.
};

Head read_head(Tokens tokens) {
  Head head;
  int depth = 0;
  bool is_type = false;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    const std::string_view token = tokens[at];
    const bool before_bracket = at + 1 < tokens.size() && tokens[at + 1] == "(";
    if (token == "operator" || token == "namespace") return {};
    depth += static_cast<int>(token == "(" || token == "<") - static_cast<int>(token == ")" || token == ">");
    if (depth > 0) continue;
    if (token == "=") return {"", true};
    if (token == "struct" || token == "class" || token == "union" || token == "enum") {
      is_type = tokens.back() != ")";
      head = {"", is_type};
    } else if (words::is_letter(token.front()) && (is_type ? head.name.empty() && !before_bracket : before_bracket)) {
      head.name = token;
    }
  }
  return head;
}

// Reads the declaration at the start of the tokens, and returns how many it takes.
std::size_t read_declaration(Tokens tokens, CppDeclaration& declaration) {
  if (tokens.front().starts_with('#') || tokens.front() == "}") return 1;
  if (tokens.size() > 2 && tokens[0] == "extern" && tokens[2] == "{") return 3;
  int depth = 0;
  bool has_body = false;
  Head head;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    const std::string_view token = tokens[at];
    const bool is_member = at > 0 && (tokens[at - 1] == "." || tokens[at - 1] == "->" || tokens[at - 1] == "::");
    if (words::is_letter(token.front()) && !is_member) declaration.uses.insert(token);
    if (token == "{" && depth == 0 && !has_body) {
      has_body = true;
      head = read_head(tokens.first(at));
      declaration.defines = head.name;
    }
    depth += static_cast<int>(token == "{" || token == "(") - static_cast<int>(token == "}" || token == ")");
    if (depth <= 0 && (token == ";" || (token == "}" && !head.ends_with_semicolon))) return at + 1;
  }
  return tokens.size();
}

}  // namespace

std::vector<CppDeclaration> split_declarations(std::string_view code) {
  const std::vector<std::string_view> tokens = tokenize(code);
  std::vector<CppDeclaration> declarations;
  for (Tokens rest = tokens; !rest.empty();) {
    CppDeclaration& declaration = declarations.emplace_back();
    const std::size_t count = read_declaration(rest, declaration);
    declaration.text = code.substr(0, rest[count - 1].data() + rest[count - 1].size() - code.data());
    code.remove_prefix(declaration.text.size());
    rest = rest.subspan(count);
  }
  if (!code.empty()) declarations.push_back({code});
  return declarations;
}

}  // namespace kgen
