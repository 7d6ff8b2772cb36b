#pragma once

#include <cstdint>

#include "language/types.h"

namespace kgen::run {

// Calls `action` with a value of the C++ type that stores the scalar.
template <typename Action>
auto with_storage_type(Scalar scalar, Action action) {
  switch (scalar) {
    case Scalar::Int8: return action(std::int8_t{});
    case Scalar::Bool:
    case Scalar::UInt8: return action(std::uint8_t{});
    case Scalar::Int16: return action(std::int16_t{});
    case Scalar::UInt16: return action(std::uint16_t{});
    case Scalar::Int32: return action(std::int32_t{});
    case Scalar::UInt32: return action(std::uint32_t{});
    case Scalar::Int64: return action(std::int64_t{});
    case Scalar::UInt64: return action(std::uint64_t{});
    case Scalar::Float16: return action(static_cast<_Float16>(0));
    case Scalar::Float32: return action(float{});
    case Scalar::Float64: break;
  }
  return action(double{});
}

}  // namespace kgen::run
