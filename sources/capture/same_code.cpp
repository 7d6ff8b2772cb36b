#include "sources/capture/same_code.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <unordered_map>

#include "support/utf8.h"

namespace kgen::capture {
namespace {

bool is_word_character(char character) {
  return std::isalnum(static_cast<unsigned char>(character)) != 0 || character == '_' || (character & 0x80) != 0;
}

// Words, strings and single marks.
class Tokens {
 public:
  explicit Tokens(std::string_view text) : text_(text) {}

  // Empty at the end.
  std::string_view next() {
    for (start_ = end_; start_ < text_.size(); ++start_) {
      if (text_.substr(start_, 2) == "//")
        start_ = std::min(text_.find('\n', start_), text_.size() - 1);
      else if (std::isspace(static_cast<unsigned char>(text_[start_])) == 0)
        break;
    }
    end_ = std::min(end_of_token(), text_.size());
    return text_.substr(start_, end_ - start_);
  }

  std::string_view line() const {
    const std::size_t begin = start_ == 0 ? 0 : text_.rfind('\n', start_ - 1) + 1;
    return python_strip(text_.substr(begin, text_.find('\n', start_) - begin));
  }

 private:
  std::size_t end_of_token() const {
    std::size_t end = start_ + 1;
    if (start_ == text_.size()) return end;
    if (text_[start_] == '"') {
      while (end < text_.size() && text_[end] != '"') end += text_[end] == '\\' ? 2 : 1;
      return end + 1;
    }
    while (is_word_character(text_[start_]) && end < text_.size() && is_word_character(text_[end])) ++end;
    return end;
  }

  std::string_view text_;
  std::size_t start_ = 0;
  std::size_t end_ = 0;
};

}  // namespace

std::optional<std::string> code_difference(std::string_view live, std::span<const std::string> own_names,
                                           std::string_view captured) {
  Tokens live_tokens(live);
  Tokens captured_tokens(captured);
  std::unordered_map<std::string_view, std::string_view> renamed;
  std::unordered_map<std::string_view, std::string_view> originals;
  const auto may_be_renamed = [&](std::string_view word) {
    return std::ranges::all_of(word, is_word_character) && std::ranges::any_of(own_names, [&](const std::string& name) {
             return word.find(name) != std::string_view::npos;
           });
  };
  for (;;) {
    const std::string_view theirs = live_tokens.next();
    const std::string_view ours = captured_tokens.next();
    if (theirs.empty() && ours.empty()) return std::nullopt;
    const auto [pair, is_new] = renamed.try_emplace(theirs, ours);
    const bool agrees = is_new ? (theirs == ours || may_be_renamed(theirs)) && originals.emplace(ours, theirs).second
                               : pair->second == ours;
    if (!agrees) {
      return fmt::format("Warp's code for the live kernel has `{}` where that for its source has `{}`",
                         live_tokens.line(), captured_tokens.line());
    }
  }
}

}  // namespace kgen::capture
