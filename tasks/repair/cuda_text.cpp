#include "tasks/repair/cuda_text.h"

#include <algorithm>

#include "support/words.h"
#include "tasks/repair/fault.h"

namespace kgen::repair {
namespace {

int change_of_depth(std::string_view token) {
  if (words::is_one_of(token, {"(", "[", "{"})) return 1;
  return words::is_one_of(token, {")", "]", "}"}) ? -1 : 0;
}

}  // namespace

std::string bare_cuda(std::string_view code) {
  std::string text;
  std::string_view previous;
  int depth = 0;
  for (std::string_view token : cpp_tokens(code)) {
    if (token.ends_with('\n')) token.remove_suffix(1);  // A directive has its line's end.
    const std::string_view gap = previous.empty() ? "" : std::string_view(previous.end(), token.begin());
    if (gap.find('\n') != words::npos) {
      text.append(depth == 0 && gap.find("\n\n") != words::npos ? "\n\n" : "\n").append(indentation_at(code, token));
    } else {
      text += gap.find('/') == words::npos ? gap : " ";
    }
    text += previous = token;
    depth += change_of_depth(token);
  }
  return text + '\n';
}

bool CudaTokens::matches(int at, std::string_view pattern) const {
  return std::ranges::all_of(cpp_tokens(pattern), [&](std::string_view wanted) {
    const std::string_view token = (*this)[at++];
    return wanted == "$" ? !token.empty() : token == wanted;
  });
}

int CudaTokens::next(int at, std::initializer_list<std::string_view> wanted) const {
  for (int depth = 0; at < size(); ++at) {
    if (depth == 0 && words::is_one_of(tokens_[at], wanted)) return at;
    depth += change_of_depth(tokens_[at]);
    if (depth < 0) return at;
  }
  return size() - 1;
}

int CudaTokens::opening_around(int at) const {
  for (int depth = 0; --at >= 0;) {
    depth += change_of_depth(tokens_[at]);
    if (depth > 0) break;
  }
  return at;
}

int CudaTokens::function_around(int at) const {
  int outermost = -1;
  while ((at = opening_around(at)) >= 0) outermost = at;
  return (*this)[outermost] == "{" ? outermost : -1;
}

bool CudaTokens::starts_statement(int at) const {
  return words::is_one_of((*this)[at - 1], {";", "{", "}"}) && (*this)[opening_around(at)] == "{";
}

std::string_view CudaTokens::text(int first, int last) const { return spanning((*this)[first], (*this)[last]); }

std::string_view CudaTokens::lines(int first, int last) const { return lines_around(code_, text(first, last)); }

}  // namespace kgen::repair
