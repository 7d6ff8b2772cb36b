// The primitives that every tensor operator is made of. The evaluator and the compiler know nothing else.
#pragma once

#include <map>
#include <string_view>

#include "tensor/graph/index.h"

namespace kgen::tensor {

enum class Type : std::uint8_t { Bool, Int32, Int64, Float16, Float32 };

std::string_view name_of(Type type);  // As PyTorch spells it.
std::optional<Type> find_type(std::string_view name);
inline bool is_float(Type type) { return type >= Type::Float16; }

enum class Primitive : std::uint8_t {
  Input,
  Constant,
  Position,  // at[0], as a value.
  Map,       // `op` of the operands, which broadcast.
  View,      // operands[0] at `at`, or operands[1] where a guard fails.
  Gather,    // operands[0] at `at`, but for axes[0], where operands[1] gives the position.
  Reduce,    // `op` over `axes`, which keep an extent of 1.
  Scan,      // A running `op` along axes[0].
  Scatter,   // The reverse of Gather, into zeros, where operands[2] holds. It adds, unless `op` is Cast.
};

// clang-format off
enum class Op : std::uint8_t {
  Cast, Where, Add, Sub, Mul, Div, FloorDiv, Mod, Pow, Min, Max, Atan2, And, Or, Xor, Not,
  Less, LessEqual, Greater, GreaterEqual, Equal, NotEqual,
  Neg, Abs, Square, Floor, Ceil, Round, Sqrt, Rsqrt, Exp, Expm1, Log, Log1p, Sin, Cos, Tanh, Sigmoid, Erf,
  Mean, ArgMin, ArgMax,
};
// clang-format on

inline bool is_comparison(Op op) { return op >= Op::Less && op <= Op::NotEqual; }

struct Condition {
  Index left;
  Op op = Op::Equal;
  Index right;

  bool holds(std::int64_t left_less_right) const;
  bool operator==(const Condition&) const = default;
};

using NodeId = int;
using Shape = Indices;  // Each extent is a product of a number and sizes.

struct Node {
  Primitive primitive = Primitive::Input;
  Op op = Op::Cast;
  Type type = Type::Float32;
  Shape shape;
  std::vector<NodeId> operands;  // All earlier in the graph.
  Indices at;
  std::vector<Condition> guards;
  std::vector<int> axes;
  double constant = 0;
  bool is_number = false;   // A Python number, whose type gives way to a tensor's.
  bool same_order = false;  // A view with the bytes of its operand.

  // These change no value.
  std::string name;
  std::string made_by;     // The program's operator that it is part of.
  bool is_result = false;  // Of that operator.

  bool is(Primitive other) const { return primitive == other; }
  bool is_map(Op other) const { return primitive == Primitive::Map && op == other; }
};

using Sizes = std::map<std::string, int>;

struct DerivedSize {
  std::string name;
  Index definition;  // Over the program's sizes and earlier derived ones.
};

struct Graph {
  std::vector<Node> nodes;
  std::vector<DerivedSize> derived_sizes;
  std::vector<Index> never_negative;  // What the sizes must satisfy.

  const Node& operator[](NodeId id) const { return nodes[id]; }
  NodeId add(Node node);  // An equal node is reused.

  // The extent as a product, for which it may get a name that starts with the prefix.
  Index extent(const Index& count, const std::string& prefix);
  Index expanded(const Index& index) const;  // Without derived sizes.

  std::int64_t nominal_count(const Node& node) const;  // Of its elements, if all sizes were alike.
  bool depends_on(NodeId later, NodeId earlier) const;
  NodeId storage_of(NodeId id) const;  // Itself, or what it views in the same order.

  Sizes with_derived(Sizes sizes) const;
};

std::int64_t value_of(const Index& extent, const Sizes& sizes);

// Where an operand of that shape is read for a position in the result.
Indices broadcast_position(const Shape& operand, const Indices& position);

}  // namespace kgen::tensor
