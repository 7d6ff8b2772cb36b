#include "language/literals.h"

#include <charconv>
#include <cstdlib>

#include "support/utf8.h"

namespace kgen::syntax {
namespace {

int digit_value(char c) {
  if (c >= '0' && c <= '9') return c - '0';
  return (c | 32) >= 'a' && (c | 32) <= 'f' ? (c | 32) - 'a' + 10 : 99;
}

int base_of(std::string_view text) {
  if (text.size() < 2 || text[0] != '0') return 10;
  const char letter = static_cast<char>(text[1] | 32);
  return letter == 'x' ? 16 : letter == 'o' ? 8 : letter == 'b' ? 2 : 10;
}

// digits: DIGIT (['_'] DIGIT)*
bool take_digits(std::string_view& text, int base) {
  const auto digit_at = [&](std::size_t index) { return index < text.size() && digit_value(text[index]) < base; };
  if (!digit_at(0)) return false;
  while (digit_at(0) || (text.starts_with('_') && digit_at(1))) text.remove_prefix(1);
  return true;
}

bool take_one_of(std::string_view& text, std::string_view characters) {
  if (text.empty() || characters.find(text[0]) == std::string_view::npos) return false;
  text.remove_prefix(1);
  return true;
}

// Reads the escape after a backslash.
void append_escape(std::string& value, std::string_view& text, const Node& at) {
  constexpr std::string_view kLetters = "abfnrtv\\'\"";
  constexpr std::string_view kMeanings = "\a\b\f\n\r\t\v\\'\"";
  const char letter = text[0];
  const int hex_digits = letter == 'x' ? 2 : letter == 'u' ? 4 : letter == 'U' ? 8 : 0;
  if (letter == 'N') refuse(reason::kUnsupportedFeature, at, "kgen does not know characters by name");
  if (hex_digits > 0 || digit_value(letter) < 8) {
    if (hex_digits > 0) text.remove_prefix(1);
    const int base = hex_digits > 0 ? 16 : 8;
    char32_t code = 0;
    int count = 0;
    for (; count < (hex_digits > 0 ? hex_digits : 3) && !text.empty() && digit_value(text[0]) < base; ++count) {
      code = code * base + digit_value(text[0]);
      text.remove_prefix(1);
    }
    if (count < hex_digits || code > 0x10ffff) refuse(reason::kSyntaxError, at, "invalid escape in a string");
    append_utf8(value, code);
    return;
  }
  text.remove_prefix(1);
  if (const std::size_t index = kLetters.find(letter); index != std::string_view::npos) {
    value += kMeanings[index];
  } else if (letter != '\n') {
    value += {'\\', letter};
  }
}

}  // namespace

bool is_plain_number(std::string_view text) {
  if (const int base = base_of(text); base != 10) {
    text.remove_prefix(2);
    take_one_of(text, "_");
    return take_digits(text, base) && text.empty();
  }
  const bool leading_zero = text[0] == '0' && text.find_first_not_of("0_") != std::string_view::npos;
  take_digits(text, 10);
  if (text.empty()) return !leading_zero;
  if (take_one_of(text, ".")) take_digits(text, 10);
  if (take_one_of(text, "eE")) {
    take_one_of(text, "+-");
    if (!take_digits(text, 10)) return false;
  }
  return text.empty();
}

std::variant<Integer, double> number_value(const Node& number) {
  std::string digits(number.text);
  std::erase(digits, '_');
  const int base = base_of(digits);
  if (base == 10 && digits.find_first_of(".eE") != std::string::npos) {
    double real = 0;
    if (std::from_chars(digits.data(), digits.data() + digits.size(), real).ec == std::errc()) return real;
    return std::strtod(digits.c_str(), nullptr);  // Rounds to zero or infinity, as Python does.
  }
  Integer value = 0;
  for (const char digit : std::string_view(digits).substr(base == 10 ? 0 : 2)) {
    if (value >> 120 != 0) refuse(reason::kLimitExceeded, number, "this integer is too large");
    value = value * base + digit_value(digit);
  }
  return value;
}

std::string string_value(const Node& string) {
  std::string value;
  for (const Node* part : string.children) {
    std::string_view text = part->text;
    const bool raw = (text[0] | 32) == 'r';
    text.remove_prefix(text.find_first_of("'\""));
    const std::size_t quotes = text.size() >= 6 && text[1] == text[0] && text[2] == text[0] ? 3 : 1;
    for (text = text.substr(quotes, text.size() - 2 * quotes); !text.empty();) {
      const char c = text[0];
      text.remove_prefix(1);
      if (c == '\\' && !raw && !text.empty()) {
        append_escape(value, text, *part);
      } else {
        value += c;
      }
    }
  }
  return value;
}

}  // namespace kgen::syntax
