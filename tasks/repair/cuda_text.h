// A CUDA program as a puzzle shows it, and as tokens to find faults' places in.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "support/cpp_tokens.h"

namespace kgen::repair {

// Without comments, or blank lines inside braces.
std::string bare_cuda(std::string_view code);

// Places are indices of tokens. One that is out of range holds an empty token.
class CudaTokens {
 public:
  explicit CudaTokens(std::string_view code) : code_(code), tokens_(cpp_tokens(code)) {}

  std::string_view code() const { return code_; }
  int size() const { return static_cast<int>(tokens_.size()); }
  std::string_view operator[](int at) const { return at >= 0 && at < size() ? tokens_[at] : code_.substr(0, 0); }

  // The pattern has spaces between its tokens, and `$` for any one.
  bool matches(int at, std::string_view pattern) const;

  // The first of these tokens from `at` on, outside any brackets that open there or later. Else where its own close.
  int next(int at, std::initializer_list<std::string_view> wanted) const;
  int closing(int opening) const { return next(opening + 1, {}); }
  int opening_around(int at) const;   // Of the innermost brackets, or -1.
  int function_around(int at) const;  // The brace that opens its body, or -1.
  bool starts_statement(int at) const;

  std::string_view text(int first, int last) const;
  std::string_view lines(int first, int last) const;

 private:
  std::string_view code_;
  std::vector<std::string_view> tokens_;
};

}  // namespace kgen::repair
