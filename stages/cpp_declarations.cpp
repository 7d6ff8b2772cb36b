#include "stages/cpp_declarations.h"

#include <span>

#include "support/cpp_tokens.h"
#include "support/words.h"

namespace kgen {
namespace {

using Tokens = std::span<const std::string_view>;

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
  const std::vector<std::string_view> tokens = cpp_tokens(code);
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
