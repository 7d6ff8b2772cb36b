// The opaque types of Warp: what kernels get from builtins and pass back to them.
#pragma once

#include <string_view>
#include <vector>

#include "language/types.h"

namespace kgen {

struct NativeType {
  std::string_view name;         // Type::opaque_name(). One that starts with a capital is also wp.<name>.
  std::string_view native_name;  // As in C++, without wp::.
  std::string_view erases_to;    // The general type that this kind of query passes as.
  std::vector<NamedType> fields;
};

const NativeType* find_native_type(std::string_view name);

// The type of a field of a struct or an opaque type, or null.
const Type* find_field(const Type& type, std::string_view name);

// The general type for a particular kind of query; any other type as it is.
Type erased(const Type& type);

}  // namespace kgen
