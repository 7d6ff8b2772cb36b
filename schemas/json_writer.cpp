#include "schemas/json_writer.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <iterator>

#include "support/error.h"
#include "support/utf8.h"

namespace kgen {
namespace {

constexpr std::size_t kStride = 32;

// How many of the next kStride bytes come before the first control, quote, backslash or non-ASCII byte.
std::size_t plain_prefix(const char* text) {
#ifdef __SSE2__
  const auto special = [&](int offset) {
    const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(text + offset));
    const __m128i found = _mm_cmplt_epi8(bytes, _mm_set1_epi8(' ')) | _mm_cmpeq_epi8(bytes, _mm_set1_epi8('"')) |
                          _mm_cmpeq_epi8(bytes, _mm_set1_epi8('\\'));
    return static_cast<std::uint32_t>(_mm_movemask_epi8(found)) << offset;
  };
  return std::countr_zero(special(0) | special(16));
#else
  const auto is_special = [](signed char byte) { return byte < ' ' || byte == '"' || byte == '\\'; };
  return std::find_if(text, text + kStride, is_special) - text;
#endif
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
  constexpr std::size_t kLongestStep = kStride + 8;
  char block[kBlock + kLongestStep];
  std::array<char, kStride + 1> last;  // The end of the text, with a null to stop at.
  char* to = block;
  *to++ = '"';
  while (!text.empty()) {
    const char* from = text.data();
    if (text.size() <= kStride) {
      last.fill('\0');
      std::ranges::copy(text, last.begin());
      from = last.data();
    }
    std::memcpy(to, from, kStride);
    const std::size_t plain = plain_prefix(from);
    // Most runs end with their line, at a length that no branch could predict.
    const std::size_t ends_line = from[plain] == '\n' ? 1 : 0;
    std::copy_n("\\n", 2, to + plain);
    to += plain + 2 * ends_line;
    text.remove_prefix(plain + ends_line);
    if (plain + ends_line == 0) to = escape_character(text, to);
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
