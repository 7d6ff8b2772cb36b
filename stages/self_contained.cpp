#include "stages/self_contained.h"

#include <fmt/core.h>

#include <algorithm>

#include "stages/cpp_declarations.h"
#include "support/utf8.h"
#include "support/words.h"

namespace kgen::exporting {
namespace {

using words::npos;

std::string_view without_leading_comments(std::string_view code) {
  for (code = python_strip(code); code.starts_with("//") && code.find('\n') != npos;)
    code = python_strip(code.substr(code.find('\n')));
  return code;
}

// A kernel or a helper may have such a name too, but then the code does not define the name without its prefix.
bool is_adjoint(const CppDeclaration& declaration, const std::vector<CppDeclaration>& all) {
  constexpr std::string_view kPrefix = "adj_";
  if (!declaration.defines.starts_with(kPrefix)) return false;
  const std::string_view forward = declaration.defines.substr(kPrefix.size());
  return forward == "atomic_add" || std::ranges::count(all, forward, &CppDeclaration::defines) > 0;
}

}  // namespace

PartedSupport part_support(std::string_view support) {
  PartedSupport parted;
  const std::vector<CppDeclaration> all = split_declarations(support);
  for (const CppDeclaration& declaration : all) {
    // Warp names the file above each function.
    const bool is_own = python_strip(declaration.text).starts_with("// kernel.py:");
    (is_own && !is_adjoint(declaration, all) ? parted.helpers : parted.given) += declaration.text;
  }
  parted.helpers = python_strip(parted.helpers);
  return parted;
}

std::string declarations_of(std::string_view code) {
  std::string out;
  const std::vector<CppDeclaration> all = split_declarations(code);
  for (const CppDeclaration& declaration : all) {
    if (declaration.defines.empty() || declaration.defines == "add" || is_adjoint(declaration, all)) continue;
    const std::string_view text = without_leading_comments(declaration.text);
    if (!out.empty()) out += "\n\n";
    if (!text.starts_with("struct ")) {
      out += fmt::format("{};", python_strip(text.substr(0, text.find('{'))));
      continue;
    }
    // A blank line follows the fields, where there is more.
    const std::size_t end = text.find("\n\n");
    out += end == npos ? std::string(text) : fmt::format("{}\n}};", text.substr(0, end));
  }
  return out;
}

}  // namespace kgen::exporting
