// The one table of Warp's builtins, which generators, lowering and printers share.
#pragma once

#include <limits>
#include <optional>
#include <span>
#include <string_view>

#include "language/types.h"

namespace kgen {

struct Interval {
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();
};

// The result of `wp.name(arguments...)`, or nothing if no overload takes those positional arguments.
// Operators go by their builtin's name: "add", "mul", "floordiv", "bit_and".
std::optional<Type> builtin_result(std::string_view name, std::span<const Type> arguments);

// The values of the builtin's first argument for which its result is finite and well conditioned.
Interval builtin_safe_range(std::string_view name);

}  // namespace kgen
