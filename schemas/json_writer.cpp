#include "schemas/json_writer.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <iterator>

#include "support/error.h"
#include "support/utf8.h"

namespace kgen {
namespace {

static_assert(std::endian::native == std::endian::little, "plain_prefix() counts from the low byte");

// How many of the word's eight bytes come before the first control, quote, backslash or non-ASCII byte.
int plain_prefix(std::uint64_t word) {
  constexpr std::uint64_t kOnes = 0x0101010101010101;
  // Each subtraction sets a byte's top bit where it matches. Borrows only disturb bytes after a match.
  const std::uint64_t special =
      word | (word - kOnes * ' ') | ((word ^ (kOnes * '"')) - kOnes) | ((word ^ (kOnes * '\\')) - kOnes);
  return std::countr_zero(special & (kOnes * 0x80)) / 8;
}

// Moves one character from the text to `to`, escaped where needed, and returns the end of what it wrote.
[[gnu::always_inline]] inline char* escape_character(std::string_view& text, char* to) {
  const auto byte = static_cast<unsigned char>(text[0]);
  std::size_t length = 1;
  if (byte == '\n' || byte == '\t' || byte == '"' || byte == '\\') {
    *to++ = '\\';
    *to++ = byte == '\n' ? 'n' : byte == '\t' ? 't' : text[0];
  } else if (byte < ' ') {
    to = std::copy_n("\\u00", 4, to);
    *to++ = "01"[byte >> 4];
    *to++ = "0123456789abcdef"[byte & 15];
  } else if (byte < 0x80) {
    *to++ = text[0];
  } else if (std::string_view rest = text; take_code_point(rest) >= 0) {
    length = text.size() - rest.size();
    to = std::copy_n(text.begin(), length, to);
  } else {
    to = std::copy_n("\\ufffd", 6, to);
  }
  text.remove_prefix(length);
  return to;
}

template <typename Number>
std::string_view append_number(std::string& out, Number value) {
  char digits[32];
  const std::size_t length = std::to_chars(digits, std::end(digits), value).ptr - digits;
  out.append(digits, length);
  return std::string_view(out).substr(out.size() - length);
}

void append_real(std::string& out, double value) {
  if (!std::isfinite(value)) throw InternalError("JSON cannot hold a number that is not finite");
  if (append_number(out, value).find_first_of(".e") == std::string_view::npos) out += ".0";
}

template <typename Number, typename Append>
void append_list(std::string& out, std::span<const Number> values, std::string_view separator, Append append) {
  out += '[';
  for (const Number& value : values) {
    if (&value != values.data()) out += separator;
    append(out, value);
  }
  out += ']';
}

void append_json_string(std::string& out, std::string_view text) {
  constexpr std::size_t kBlock = 4096;
  constexpr std::size_t kLongestStep = 16;
  char block[kBlock + kLongestStep];
  char* to = block;
  *to++ = '"';
  while (!text.empty()) {
    int plain = 0;
    if (text.size() >= 8) {
      std::uint64_t word = 0;
      std::memcpy(&word, text.data(), 8);
      std::memcpy(to, &word, 8);
      plain = plain_prefix(word);
    }
    if (plain == 8) {  // Apart from the next case, so that the loop need not wait for the count.
      to += 8;
      text.remove_prefix(8);
    } else {
      text.remove_prefix(plain);
      to = escape_character(text, to + plain);
    }
    if (to >= block + kBlock) {
      out.append(block, to - block);
      to = block;
    }
  }
  *to++ = '"';
  out.append(block, to - block);
}

}  // namespace

JsonWriter& JsonWriter::key(std::string_view name) {
  string(name);
  out_ += ':';
  if (indented_) out_ += ' ';
  after_key_ = true;
  return *this;
}

void JsonWriter::string(std::string_view text) {
  begin_value();
  append_json_string(out_, text);
}

void JsonWriter::raw(std::string_view json) {
  begin_value();
  out_ += json;
}

void JsonWriter::null() { raw("null"); }
void JsonWriter::boolean(bool value) { raw(value ? "true" : "false"); }

void JsonWriter::integer(std::int64_t value) {
  begin_value();
  append_number(out_, value);
}

void JsonWriter::real(double value) {
  begin_value();
  append_real(out_, value);
}

void JsonWriter::integers(std::span<const int> values) {
  begin_value();
  append_list(out_, values, indented_ ? ", " : ",", append_number<int>);
}

void JsonWriter::reals(std::span<const double> values) {
  begin_value();
  append_list(out_, values, indented_ ? ", " : ",", append_real);
}

void JsonWriter::open(char bracket) {
  begin_value();
  out_ += bracket;
  ++depth_;
  first_ = true;
}

void JsonWriter::close(char bracket) {
  --depth_;
  if (!first_) break_line();
  out_ += bracket;
  first_ = false;
}

void JsonWriter::begin_value() {
  if (!after_key_ && depth_ > 0) {
    if (!first_) out_ += ',';
    break_line();
  }
  after_key_ = false;
  first_ = false;
}

void JsonWriter::break_line() {
  if (!indented_) return;
  out_ += '\n';
  out_.append(2 * static_cast<std::size_t>(depth_), ' ');
}

}  // namespace kgen
