// The one table of Warp's builtins, which generators, lowering and printers share.
#pragma once

#include <limits>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "language/dialect.h"
#include "language/type_pattern.h"
#include "language/types.h"

namespace kgen {

struct Interval {
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();
};

struct BuiltinParameter {
  std::string_view name;
  TypePattern pattern;
  std::string_view default_value;  // A Python literal, or empty.
};

struct BuiltinOverload {
  std::vector<BuiltinParameter> parameters;
  std::vector<TypePattern> results;
  std::string_view native_name;  // As in C++, without wp::.
  bool global = false;           // Outside the wp:: namespace.
};

struct Builtin {
  std::string_view name;
  std::vector<BuiltinOverload> overloads;  // Empty where lowering has a rule of its own.
  Interval safe_range;
  bool exported = true;  // An attribute of the Python module, so usable as a value and without `wp.`.
};

const Builtin* find_builtin(std::string_view name, const Dialect& dialect);

// The result of calling it, or nothing if no overload takes those positional arguments. Several results make a tuple.
std::optional<Type> builtin_result(const Builtin& builtin, std::span<const Type> arguments);

// The same, for a builtin that every version has. Operators go by their builtin's name: "add", "floordiv", "bit_and".
std::optional<Type> builtin_result(std::string_view name, std::span<const Type> arguments);

// The values of the builtin's first argument for which its result is finite and well conditioned.
Interval builtin_safe_range(std::string_view name);

}  // namespace kgen
