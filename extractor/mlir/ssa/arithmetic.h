// Operations of the arith, math and vector dialects, as C++ expressions. Each picks the form for its operands' type,
// spreads a scalar over a vector, and folds what is constant.
#pragma once

#include "extractor/mlir/ssa/builder.h"

namespace kgen::mlir {

// "$, $, $"
std::string holes(std::size_t count);

// A constant with the type of the value's components.
inline Value like(Value value, Number number) { return value.builder->constant(value.type.component(), number); }

enum class Binary : std::uint8_t { Add, Subtract, Multiply, Divide, Remainder, And, Or, Xor, Left, Right, Min, Max };
Value binary(Binary op, Value left, Value right);

#define KGEN_OPERATOR(symbol, op)                                                                   \
  inline Value operator symbol(Value left, Value right) { return binary(Binary::op, left, right); } \
  inline Value operator symbol(Value left, double right) { return left symbol like(left, right); }  \
  inline Value operator symbol(double left, Value right) { return like(right, left) symbol right; }
KGEN_OPERATOR(+, Add)
KGEN_OPERATOR(-, Subtract)
KGEN_OPERATOR(*, Multiply)
KGEN_OPERATOR(/, Divide)
KGEN_OPERATOR(%, Remainder)
KGEN_OPERATOR(&, And)
KGEN_OPERATOR(|, Or)
KGEN_OPERATOR(^, Xor)
KGEN_OPERATOR(<<, Left)
KGEN_OPERATOR(>>, Right)
#undef KGEN_OPERATOR

inline Value min(Value left, Value right) { return binary(Binary::Min, left, right); }
inline Value max(Value left, Value right) { return binary(Binary::Max, left, right); }
Value operator-(Value value);
Value abs(Value value);

// Each is next to its opposite. As in C++, only NotEqual holds for a NaN.
enum class Relation : std::uint8_t { Equal, NotEqual, Less, GreaterEqual, Greater, LessEqual };
Value compare(Relation relation, Value left, Value right);
inline Value compare(Relation relation, Value left, double right) { return compare(relation, left, like(left, right)); }

Value operator!(Value condition);
Value select(Value condition, Value if_true, Value if_false);

// As a C++ cast does it. The target gives only the type of the components.
Value convert(Value value, const Ty& target);

// A function of the math dialect, such as "math.sin". Like Warp, it computes float16 in float32.
Value math(std::string_view name, const Values& operands);

Value broadcast(Value scalar, const Ty& type);
Value flattened(Value vector);
Value assemble(const Ty& type, const Values& components);
Value assemble(const Values& components);  // One-dimensional.

// Positions count in row-major order.
Value component(Value vector, Value position);
Value component(Value vector, int position);
Values components(Value vector);
Value row_of(Value matrix, int row);
Value with_component(Value vector, Value position, Value replacement);
Value slice(Value vector, int first, int count);
Value concatenate(Value first, Value second);

// Over all components, first to last. The kinds are MLIR's: "add", "and", "minsi", ...
Value reduce(std::string_view kind, Value vector);

}  // namespace kgen::mlir
