// Every way that Warp's table of builtins gives to make a value of one type from values of others.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "generators/builder/operations.h"

namespace kgen::gen {

// What an operand had better be, for the operation to be defined.
enum class Need : std::uint8_t { Any, Positive, Fraction, Small, Axis, Invertible };

struct Production {
  struct Operand {
    Type type;
    Need need;
  };

  const Operation* operation;
  Type result;
  std::vector<Operand> operands;
  double weight;
  double everyday_weight;  // Nearer to how often people write it.
};

// The types that go with a kernel's precision and vector width. The rigid ones come last, and only for a width of 3.
std::vector<Type> palette(Scalar real, int width);

// Those that yield `result`, among the types of the palette.
std::span<const Production> productions_of(const Type& result, Scalar real, int width);

}  // namespace kgen::gen
