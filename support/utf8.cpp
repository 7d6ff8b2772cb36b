#include "support/utf8.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <set>

namespace kgen {
namespace {

bool is_continuation(char byte) { return (byte & 0xc0) == 0x80; }

bool is_python_space(int code) {
  if (code < 0x80) return code == ' ' || (code >= 9 && code <= 13) || (code >= 0x1c && code <= 0x1f);
  return code == 0x85 || code == 0x2028 || code == 0x2029 || utf8proc_category(code) == UTF8PROC_CATEGORY_ZS;
}

}  // namespace

bool is_ascii(std::string_view text) {
  char seen = 0;
  for (const char byte : text) seen |= byte;
  return (seen & 0x80) == 0;
}

void append_utf8(std::string& text, char32_t code_point) {
  std::array<utf8proc_uint8_t, 4> bytes{};
  text.append(bytes.begin(), bytes.begin() + utf8proc_encode_char(static_cast<int>(code_point), bytes.data()));
}

int take_code_point(std::string_view& text) {
  int code = static_cast<unsigned char>(text[0]);
  const auto* bytes = reinterpret_cast<const utf8proc_uint8_t*>(text.data());
  const auto length = code < 0x80 ? 1 : utf8proc_iterate(bytes, static_cast<utf8proc_ssize_t>(text.size()), &code);
  text.remove_prefix(length > 0 ? length : 1);
  return length > 0 ? code : -1;
}

std::size_t find_invalid_utf8(std::string_view text) {
  if (is_ascii(text)) return std::string_view::npos;
  for (std::string_view rest = text; !rest.empty();) {
    const std::size_t offset = text.size() - rest.size();
    if (take_code_point(rest) < 0) return offset;
  }
  return std::string_view::npos;
}

int count_code_points(std::string_view text) {
  return static_cast<int>(text.size() - std::ranges::count_if(text, is_continuation));
}

std::string_view python_strip(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  for (std::string_view rest = text; !rest.empty() && is_python_space(take_code_point(rest));) text = rest;
  while (!text.empty()) {
    std::size_t start = text.size() - 1;
    while (start > 0 && is_continuation(text[start])) --start;
    std::string_view last = text.substr(start);
    if (!is_python_space(take_code_point(last))) break;
    text = text.substr(0, start);
  }
  return text;
}

bool is_sure_identifier(std::string_view word) {
  if (is_ascii(word)) return true;
  for (std::string_view rest = word; !rest.empty();) {
    const int code = take_code_point(rest);
    const utf8proc_category_t category = utf8proc_category(code);
    const bool letter = category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LO;
    if (code < 0 || (code >= 0x80 && !letter)) return false;
  }
  return true;
}

std::string_view python_identifier(std::string_view word) {
  if (is_ascii(word)) return word;
  const std::string text(word);
  const std::unique_ptr<utf8proc_uint8_t, decltype(&std::free)> normal(
      utf8proc_NFKC(reinterpret_cast<const utf8proc_uint8_t*>(text.c_str())), &std::free);
  if (normal == nullptr || text == reinterpret_cast<const char*>(normal.get())) return word;
  static std::mutex mutex;
  static std::set<std::string> respelled;
  const std::scoped_lock lock(mutex);
  return *respelled.emplace(reinterpret_cast<const char*>(normal.get())).first;
}

}  // namespace kgen
