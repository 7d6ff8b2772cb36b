// How a style spells types, numbers and signatures.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "generators/policy.h"
#include "language/types.h"

namespace kgen::gen {

std::string type_text(const Type& type, const Style& style);
std::string annotation_text(const Type& type, const Style& style);

struct ConstructorText {
  std::string name;
  std::string keywords = {};  // That follow the components.
};
ConstructorText constructor_text(const Type& type, std::size_t arguments, const Style& style);

std::string array_type_text(std::string_view element, int rank, const Style& style);

// The number alone, which Warp takes for a float32, an int32 or a bool.
std::string bare_literal(double value, Scalar scalar);

// The number, converted if its type is another.
std::string typed_literal(double value, Scalar scalar);

// "def name(parameters) -> result:" and a newline, on several lines if it is long.
std::string signature_text(std::string_view name, std::span<const std::string> parameters, std::string_view result,
                           const Style& style);

}  // namespace kgen::gen
