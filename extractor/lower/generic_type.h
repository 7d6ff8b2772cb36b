// Annotations that stand for several types: `Any`, wp.Float, wp.types.vector(length=Any, dtype=wp.Scalar) and the like.
#pragma once

#include <span>
#include <string_view>

#include "language/types.h"

namespace kgen::lower {

// `maker` is a function of wp.types, and a size of 0 is any.
Type generic_composite(std::string_view maker, std::span<const int> sizes, const Type& element);

bool fits_template(const Type& parameter, const Type& argument);

}  // namespace kgen::lower
