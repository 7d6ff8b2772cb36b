// How Warp spells types, constants and variables in C++.
#pragma once

#include <algorithm>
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
  // Inlined, a literal's copy is a move or two.
  [[gnu::always_inline]] Text& operator<<(std::string_view text) {
    std::char_traits<char>::copy(room_for(text.size()), text.data(), text.size());
    size_ += text.size();
    return *this;
  }
  [[gnu::always_inline]] Text& operator<<(const char* text) { return *this << std::string_view(text); }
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
    if (count <= 0) return *this;
    std::fill_n(room_for(count), count, ' ');
    size_ += count;
    return *this;
  }

  // Calls `print` on each item, with the separator between them.
  template <typename Items, typename Print>
  Text& join(const Items& items, std::string_view separator, const Print& print) {
    bool first = true;
    for (const auto& item : items) {
      if (!std::exchange(first, false)) *this << separator;
      print(item);
    }
    return *this;
  }

  Text& sizes(const std::vector<int>& list) {
    return join(list, ",", [&](int size) { *this << size; });
  }

  void reserve(std::size_t bytes);
  std::string take();

 private:
  char* room_for(std::size_t bytes) {
    if (buffer_.size() - size_ < bytes) reserve(2 * (size_ + bytes));
    return buffer_.data() + size_;
  }

  std::string buffer_;
  std::size_t size_ = 0;  // Of the part that is written.
};

// `python_types` is as in ir::Variable.
std::string cpp_name(const Type& type, std::uint64_t python_types = 0);

}  // namespace kgen::emit
