// Writes JSON straight into a string. Building a tree first would cost more than making the record.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace kgen {

class JsonWriter {
 public:
  explicit JsonWriter(std::string& out, bool indented = false) : out_(out), indented_(indented) {}

  void begin_object() { open('{'); }
  void end_object() { close('}'); }
  void begin_array() { open('['); }
  void end_array() { close(']'); }

  JsonWriter& key(std::string_view name);
  void string(std::string_view text);  // Bytes that are not UTF-8 become U+FFFD.
  void null();
  void boolean(bool value);
  void integer(std::int64_t value);
  void count(std::uint64_t value) { integer(static_cast<std::int64_t>(value)); }
  // Always with a point or an exponent, so that Arrow sees one type. The value must be finite.
  void real(double value);

  void raw(std::string_view json);  // A value that is written already.

  void strings(const auto& texts) {
    begin_array();
    for (const auto& text : texts) string(text);
    end_array();
  }

  // An object, from pairs of a name and a count.
  void counts(const auto& pairs) {
    begin_object();
    for (const auto& [name, value] : pairs) key(name).count(value);
    end_object();
  }

  // These lists stay on one line.
  void integers(std::span<const int> values);
  void reals(std::span<const double> values);

 private:
  void open(char bracket);
  void close(char bracket);
  void begin_value();
  void break_line();

  std::string& out_;
  bool indented_;
  int depth_ = 0;
  bool first_ = true;  // Nothing is in the innermost object or array yet.
  bool after_key_ = false;
};

}  // namespace kgen
