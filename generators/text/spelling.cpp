#include "generators/text/spelling.h"

#include <fmt/core.h>

#include <cmath>
#include <numbers>

#include "generators/builder/program.h"
#include "support/number_text.h"

namespace kgen::gen {
namespace {

std::string generic_name(const Type& type) {
  return type.is(TypeKind::Vector)       ? "vector"
         : type.is(TypeKind::Matrix)     ? "matrix"
         : type.is(TypeKind::Quaternion) ? "quaternion"
                                         : "transformation";
}

std::string generic_keywords(const Type& type, bool with_size, const Style& style) {
  const std::string size = !with_size                  ? ""
                           : type.is(TypeKind::Vector) ? fmt::format("length={}, ", type.rows())
                           : type.is(TypeKind::Matrix) ? fmt::format("shape=({}, {}), ", type.rows(), type.columns())
                                                       : "";
  // Warp takes no Python type for a rotation.
  const bool is_rotation = type.is(TypeKind::Quaternion) || type.is(TypeKind::Transform);
  return size + "dtype=" + type_text(type.scalar(), {.sized_scalars = style.sized_scalars || is_rotation});
}

}  // namespace

std::string type_text(const Type& type, const Style& style) {
  if (type.is(TypeKind::Scalar) && style.sized_scalars) return "wp." + std::string(scalar_name(type.scalar()));
  const bool suffixed = style.suffixed_types && type.is_composite() && type.scalar() == Scalar::Float32;
  return suffixed ? python_name(type) + "f" : python_name(type);
}

std::string annotation_text(const Type& type, const Style& style) {
  if (!style.generic_types || !type.is_composite()) return type_text(type, style);
  return "wp.types." + generic_name(type) + "(" + generic_keywords(type, true, style) + ")";
}

ConstructorText constructor_text(const Type& type, std::size_t arguments, const Style& style) {
  const bool is_spatial = type == Type::vector(6, Scalar::Float32);
  // Of the spatial vector's constructors, only the one without a suffix takes two halves, and only it no one number.
  if (is_spatial && arguments == 2) return {"wp.spatial_vector"};
  if (style.generic_types && type.is_composite())
    return {"wp." + generic_name(type), generic_keywords(type, arguments < 2 || type.is(TypeKind::Matrix), style)};
  return {is_spatial && arguments == 1 ? "wp.spatial_vectorf" : type_text(type, style)};
}

std::string array_type_text(std::string_view element, int rank, const Style& style) {
  std::string text = "wp.array";
  const char digit = static_cast<char>('0' + rank);
  const bool ndim = style.call_annotations && style.named_components;
  if ((rank > 1 || style.numbered_arrays) && !ndim) text.append(1, digit).append("d");
  text.append(style.call_annotations ? "(dtype=" : "[").append(element);
  if (rank > 1 && ndim) text.append(", ndim=").append(1, digit);
  return text.append(style.call_annotations ? ")" : "]");
}

std::string bare_literal(double value, Scalar scalar) {
  if (scalar == Scalar::Bool) return value != 0 ? "True" : "False";
  if (is_integer(scalar)) return std::to_string(static_cast<std::int64_t>(value));
  if (std::abs(value) == std::numbers::pi) return value < 0 ? "-wp.pi" : "wp.pi";
  if (std::abs(value) == 2 * std::numbers::pi) return value < 0 ? "-wp.tau" : "wp.tau";
  if (std::abs(value) == std::numbers::pi / 2) return value < 0 ? "-wp.HALF_PI" : "wp.HALF_PI";
  if (std::isnan(value)) return "wp.nan";
  if (std::abs(value) == kInfinity) return value < 0 ? "-wp.inf" : "wp.inf";
  if (value == 1e-4) return "1e-4";
  std::string text = python_repr(value == 0 ? 0 : value);
  if (const std::size_t at = text.find("e-0"); at != std::string::npos) text.erase(at + 2, 1);
  return text;
}

std::string typed_literal(double value, Scalar scalar) {
  if (scalar == Scalar::Float32 || scalar == Scalar::Int32 || scalar == Scalar::Bool)
    return bare_literal(value, scalar);
  return python_name(scalar) + "(" + bare_literal(value, scalar) + ")";
}

std::string signature_text(std::string_view name, std::span<const std::string> parameters, std::string_view result,
                           const Style& style) {
  std::size_t length = name.size() + result.size() + 5;
  for (const std::string& parameter : parameters) length += parameter.size() + 2;
  const bool tall = length > (style.tall_signature ? 72 : static_cast<std::size_t>(style.line_width) - 4);
  std::string text;
  text.reserve(length + 8 * parameters.size());
  text.append("def ").append(name).append(tall ? "(\n" : "(");
  for (const std::string& parameter : parameters) {
    if (tall) {
      text.append("    ").append(parameter).append(",\n");
    } else {
      text.append(&parameter == parameters.data() ? "" : ", ").append(parameter);
    }
  }
  return text.append(result.empty() ? ")" : ") -> ").append(result).append(":\n");
}

}  // namespace kgen::gen
