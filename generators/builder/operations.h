// The operators and builtins that generators use, each with a rule for the values it yields.
// Their types and safe ranges come from language/builtins.h.
#pragma once

#include <span>
#include <string_view>

#include "generators/builder/estimate.h"
#include "generators/traits.h"
#include "language/types.h"

namespace kgen::gen {

// The ways that a comparison, a minimum or the like can go. One that can go only one way is pointless.
enum Outcome : unsigned { kFirstWay = 1, kSecondWay = 2, kBothWays = 3 };

struct Application {
  std::span<const Estimate> operands;
  const Type& first_type;
  const Type& last_type;
  bool same_operands = false;
  unsigned outcomes = kBothWays;

  const Estimate& operator[](std::size_t index) const { return operands[index]; }
};

// Python's, from loosest to tightest.
enum class Precedence {
  Choice,
  Or,
  And,
  Not,
  Comparison,
  BitOr,
  BitXor,
  BitAnd,
  Shift,
  Sum,
  Product,
  Sign,
  Power,
  Atom
};

// Where the type of a result comes from, if the table of builtins does not say. A tile has the type of its elements.
enum class Typing : std::uint8_t {
  Table,
  First,
  Second,
  Last,
  Component,
  Point,
  Rotation,
  Pose,
  Affine,
  Dtype,
  Scratch,  // An array of reals that is the thread's own.
  Integer,
  Nothing
};

inline constexpr std::size_t kMaxOperands = 12;

struct Operation {
  std::string_view name;           // As in the table of builtins.
  Estimate (*rule)(Application&);  // Unset if the operands could make the result undefined.
  Traits traits = 0;
  std::string_view symbol = {};  // Empty for a function.
  Precedence precedence = Precedence::Atom;
  Typing typing = Typing::Table;
  int first_output = 0;  // It writes to the locals that it is given from this operand on. Zero if to none.
};

// Null if there is none. Unary minus goes by "neg", and unary plus by "pos".
const Operation* find_operator(std::string_view symbol);
const Operation* find_function(std::string_view name);

// The comparison with its sides swapped.
std::string_view mirrored(std::string_view symbol);

std::span<const Operation> operators();
std::span<const Operation> numeric_functions();
std::span<const Operation> library_functions();

// The result of a conversion to `scalar`; unset if it might not fit.
Estimate converted(const Estimate& value, Scalar from, Scalar to);

// The integer result if it surely fits `scalar`, all of uint32 if it wraps, and otherwise unset.
Estimate fitted(const Estimate& value, Scalar scalar);

}  // namespace kgen::gen
