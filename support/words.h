// Finding names in source text of any language, without parsing it.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <string_view>

namespace kgen::words {

inline constexpr auto npos = std::string_view::npos;

constexpr bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

// Every byte of a non-ASCII character counts, since Python and C++ both allow such letters in names.
constexpr bool is_letter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' || (c & 0x80) != 0;
}

constexpr bool starts_word(std::string_view text, std::size_t at) { return at == 0 || !is_letter(text[at - 1]); }

// The run of letters that starts at the offset, which may be empty.
constexpr std::string_view word_at(std::string_view text, std::size_t at) {
  text.remove_prefix(at);
  return text.substr(0, std::ranges::find_if_not(text, is_letter) - text.begin());
}

// Calls visit(offset) for each place where the needle starts.
template <typename Visit>
void for_each_match(std::string_view text, std::string_view needle, Visit visit) {
  for (auto at = text.find(needle); at != npos; at = text.find(needle, at + 1)) visit(at);
}

}  // namespace kgen::words
