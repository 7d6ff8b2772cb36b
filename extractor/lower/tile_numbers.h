// The numbers that Warp works out for tile builtins while it lowers them.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "extractor/lower/object.h"

namespace kgen::lower {

// Of an integer type.
Integer highest(Scalar scalar);
inline Integer lowest(Scalar scalar) { return is_unsigned(scalar) ? 0 : -highest(scalar) - 1; }

// The nearest value of a floating-point type.
double rounded_to(Scalar scalar, double value);

// How many elements of this type lie in (start, stop, step). 0 if there are none, or the type cannot hold a bound.
double arange_length(std::span<const ir::Number> bounds, Scalar scalar);

// What leaves any value as it is under `add`, `mul`, `min` or `max`. Nothing for other builtins.
std::optional<ir::Number> identity_of(std::string_view builtin, Scalar scalar);

}  // namespace kgen::lower
