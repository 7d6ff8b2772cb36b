#include "dataset_tools/export/self_contained.h"

#include <fmt/core.h>

#include "dataset_tools/cpp_declarations.h"
#include "support/utf8.h"

namespace kgen::exporting {
namespace {

constexpr auto npos = std::string_view::npos;

std::string_view without_leading_comments(std::string_view code) {
  for (code = python_strip(code); code.starts_with("//") && code.find('\n') != npos;)
    code = python_strip(code.substr(code.find('\n')));
  return code;
}

bool is_adjoint(const CppDeclaration& declaration) { return declaration.defines.starts_with("adj_"); }

}  // namespace

PartedSupport part_support(std::string_view support) {
  PartedSupport parted;
  for (const CppDeclaration& declaration : split_declarations(support)) {
    // Warp names the file above each function.
    const bool is_own = python_strip(declaration.text).starts_with("// kernel.py:");
    (is_own && !is_adjoint(declaration) ? parted.helpers : parted.given) += declaration.text;
  }
  parted.helpers = python_strip(parted.helpers);
  return parted;
}

std::string declarations_of(std::string_view code) {
  std::string out;
  for (const CppDeclaration& declaration : split_declarations(code)) {
    if (declaration.defines.empty() || declaration.defines == "add" || is_adjoint(declaration)) continue;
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
