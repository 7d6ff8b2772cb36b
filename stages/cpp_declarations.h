// Cuts C++ into its top-level declarations, without a compiler. Any text at all gives some answer.
#pragma once

#include <set>
#include <string_view>
#include <vector>

namespace kgen {

// The views are into the code.
struct CppDeclaration {
  std::string_view text;            // With the comments and white space before it.
  std::string_view defines;         // The function or struct whose body it holds, if any.
  std::set<std::string_view> uses;  // Its names, but for those after `.`, `->` and `::`.
};

// The texts together are the whole code. A directive is a declaration of its own.
std::vector<CppDeclaration> split_declarations(std::string_view code);

}  // namespace kgen
