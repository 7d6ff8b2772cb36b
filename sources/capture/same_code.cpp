#include "sources/capture/same_code.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "support/cpp_tokens.h"
#include "support/utf8.h"
#include "support/words.h"

namespace kgen::capture {
namespace {

// Empty past the last token.
std::string_view token_at(const std::vector<std::string_view>& tokens, std::size_t index) {
  return index < tokens.size() ? tokens[index] : "";
}

std::string_view line_holding(std::string_view token, std::string_view code) {
  if (token.empty()) return "";
  const std::size_t start = token.data() - code.data();
  code.remove_prefix(code.rfind('\n', start) + 1);
  return python_strip(code.substr(0, code.find('\n')));
}

}  // namespace

std::optional<std::string> code_difference(std::string_view live, std::span<const std::string> own_names,
                                           std::string_view captured) {
  const std::vector<std::string_view> live_tokens = cpp_tokens(live);
  const std::vector<std::string_view> captured_tokens = cpp_tokens(captured);
  std::unordered_map<std::string_view, std::string_view> renamed;
  std::unordered_map<std::string_view, std::string_view> originals;
  const auto may_be_renamed = [&](std::string_view word) {
    return std::ranges::all_of(word, words::is_letter) && std::ranges::any_of(own_names, [&](const std::string& name) {
             return word.find(name) != std::string_view::npos;
           });
  };
  for (std::size_t index = 0; index < std::max(live_tokens.size(), captured_tokens.size()); ++index) {
    const std::string_view theirs = token_at(live_tokens, index);
    const std::string_view ours = token_at(captured_tokens, index);
    const auto [pair, is_new] = renamed.try_emplace(theirs, ours);
    const bool agrees = is_new ? (theirs == ours || may_be_renamed(theirs)) && originals.emplace(ours, theirs).second
                               : pair->second == ours;
    if (!agrees) {
      return fmt::format("Warp's code for the live kernel has `{}` where that for its source has `{}`",
                         line_holding(theirs, live), line_holding(ours, captured));
    }
  }
  return std::nullopt;
}

}  // namespace kgen::capture
