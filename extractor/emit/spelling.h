// How Warp spells types, constants and variables in C++.
#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "extractor/lower/ir.h"

namespace kgen::emit {

// The variable that holds another's derivative.
struct Adjoint {
  const ir::Variable& of;
};

// Appends without temporaries, since printing is a large share of a text-only job.
class Text {
 public:
  Text& operator<<(std::string_view text) {
    text_ += text;
    return *this;
  }
  Text& operator<<(const char* text) { return *this << std::string_view(text); }
  Text& operator<<(const std::string& text) { return *this << std::string_view(text); }
  Text& operator<<(long number);
  Text& operator<<(int number) { return *this << long{number}; }
  Text& operator<<(const Type& type);
  Text& operator<<(const ir::Constant& constant);
  Text& operator<<(const ir::Variable& variable);
  Text& operator<<(Adjoint adjoint);
  Text& operator<<(const std::vector<const ir::Variable*>& variables) { return list(variables, ", "); }
  Text& list(const std::vector<const ir::Variable*>& variables, std::string_view separator) {
    return join(variables, separator, [&](const ir::Variable* variable) { *this << *variable; });
  }

  Text& type_of(const ir::Variable& variable);

  Text& spaces(int count) {
    if (count > 0) text_.append(count, ' ');
    return *this;
  }

  // Calls `print` on each item, with the separator between them.
  template <typename Items, typename Print>
  Text& join(const Items& items, std::string_view separator, const Print& print) {
    bool first = true;
    for (const auto& item : items) {
      if (!std::exchange(first, false)) text_ += separator;
      print(item);
    }
    return *this;
  }

  Text& sizes(const std::vector<int>& list) {
    return join(list, ",", [&](int size) { *this << size; });
  }

  void reserve(std::size_t bytes) { text_.reserve(bytes); }
  std::string take() { return std::move(text_); }

 private:
  std::string text_;
};

// `python_types` is as in ir::Variable.
std::string cpp_name(const Type& type, std::uint64_t python_types = 0);

}  // namespace kgen::emit
