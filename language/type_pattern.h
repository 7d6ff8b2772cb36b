// The generic types in builtin signatures, such as vec<N,F>.
#pragma once

#include <array>
#include <memory>
#include <string_view>

#include "language/types.h"

namespace kgen {

// What the letters of one signature stand for in one call.
struct PatternBindings {
  std::array<int, 3> sizes{};   // K, M and N; 0 while unbound.
  const Type* whole = nullptr;  // T
  Type scalar;                  // Whichever of the scalar letters the signature uses.
};

class TypePattern {
 public:
  // Reads one pattern from the front of the text.
  static TypePattern take(std::string_view& text);

  // `type` must outlive the bindings.
  bool match(const Type& type, PatternBindings& bindings) const;
  Type instantiate(const PatternBindings& bindings) const;

 private:
  enum class Form : std::uint8_t { Exact, Anything, AnyInteger, Whole, ScalarLetter, Composite, Array };

  bool match_scalar(Scalar scalar, PatternBindings& bindings) const;

  Form form_ = Form::Exact;
  Type type_;                   // Exact: the type. Composite: its kind.
  char letter_ = 0;             // The scalar's letter, or 0 where type_ gives the scalar.
  std::array<int, 2> sizes_{};  // Positive: exact. Negative: a letter. Zero: free.
  bool any_array_kind_ = false;
  std::shared_ptr<const TypePattern> element_;
};

}  // namespace kgen
