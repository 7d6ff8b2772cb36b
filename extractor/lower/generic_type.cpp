#include "extractor/lower/generic_type.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <vector>

#include "extractor/lower/object.h"

namespace kgen::lower {
namespace {

// Tries each way to leave parts of the argument's type open.
bool fits_composite(const Type& parameter, const Type& argument) {
  const std::string_view maker = argument.is(TypeKind::Vector)       ? "vector"
                                 : argument.is(TypeKind::Matrix)     ? "matrix"
                                 : argument.is(TypeKind::Quaternion) ? "quaternion"
                                                                     : "transformation";
  const Type scalar = argument.scalar();
  const int rank = maker == "vector" ? 1 : maker == "matrix" ? 2 : 0;
  for (const Type& element :
       {scalar, Type::opaque("Any"), Type::opaque("Scalar"), Type::opaque("Float"), Type::opaque("Int")}) {
    for (int open = 0; open < 1 << rank && fits_template(element, scalar); ++open) {
      std::vector sizes = {(open & 1) != 0 ? 0 : argument.rows(), (open & 2) != 0 ? 0 : argument.columns()};
      sizes.resize(rank);
      if (parameter == generic_composite(maker, sizes, element)) return true;
    }
  }
  return false;
}

}  // namespace

Type generic_composite(std::string_view maker, std::span<const int> sizes, const Type& element) {
  return Type::opaque(fmt::format("Any {}({}) of {}", maker, fmt::join(sizes, ", "), python_name(element)));
}

bool fits_template(const Type& parameter, const Type& argument) {
  if (parameter.is(TypeKind::Array)) {
    return argument.is(TypeKind::Array) && argument.rank() == parameter.rank() &&
           argument.array_kind() == parameter.array_kind() && fits_template(parameter.element(), argument.element());
  }
  if (parameter.is_opaque("Any")) return !argument.is_opaque("Function");
  if (!is_generic(parameter)) return same_for_warp(parameter, argument);
  if (parameter.opaque_name().starts_with("Any")) return argument.is_composite() && fits_composite(parameter, argument);
  if (!argument.is(TypeKind::Scalar) || argument.scalar() == Scalar::Bool || argument.is_handle()) return false;
  return parameter.is_opaque("Scalar") || parameter.is_opaque("Float") == is_float(argument.scalar());
}

}  // namespace kgen::lower
