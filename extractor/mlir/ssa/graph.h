// Functions in SSA form with nested regions: MLIR's shape, without its headers. An operation carries its own syntax.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "language/types.h"

namespace kgen::mlir {

// An MLIR type. It remembers the signedness that MLIR's integers lack, to choose between operations.
struct Ty {
  Scalar scalar = Scalar::Bool;
  bool is_index = false;
  std::int16_t rows = 0;     // A vector if set.
  std::int16_t columns = 0;  // A two-dimensional vector if set.
  std::int8_t rank = 0;      // If set, a memref with that many dynamic axes, followed by the vector's axes.
  bool gapped = false;       // The memref is one field of an array of structs.
  bool shifted = false;      // The memref is a view, with an offset.

  static Ty index() { return {Scalar::Int64, true}; }
  bool is_vector() const { return rank == 0 && rows != 0; }
  bool is_real() const { return is_float(scalar); }
  bool is_signed() const { return is_integer(scalar) && !is_unsigned(scalar); }
  int bits() const { return scalar == Scalar::Bool ? 1 : 8 * size_in_bytes(scalar); }
  int count() const { return (rows != 0 ? rows : 1) * (columns != 0 ? columns : 1); }
  Ty component() const { return {scalar, is_index}; }
  Ty element() const { return shaped(rows, columns); }
  Ty shaped(int new_rows, int new_columns = 0) const {
    return {scalar, is_index, static_cast<std::int16_t>(new_rows), static_cast<std::int16_t>(new_columns)};
  }
  Ty with(Scalar other) const { return {other, false, rows, columns}; }
  std::string text() const;

  bool operator==(const Ty&) const = default;
};

// Holds every value of every scalar type exactly.
using Number = long double;

struct Function;
struct Op;
struct Region;

// An SSA value: a constant, a result or a region's argument.
struct Node {
  Ty type;
  int order = 0;             // Of creation.
  Op* op = nullptr;          // Its operation, or the one whose region it is an argument of.
  Region* region = nullptr;  // Set for a region's argument.
  int position = 0;          // Among those results or arguments; -1 for an induction variable.
  std::vector<Number> constant;
  std::string name;
  bool named_by_user = false;
  Node* replacement = nullptr;  // Set if a loop turns out never to change this argument.
  Node* negation = nullptr;
  bool live = false;
};

struct Region {
  Op* parent = nullptr;
  std::vector<Node*> arguments;
  std::vector<Op*> ops;
  std::vector<Node*> yields;  // Null for an array that has no value on this path.
  bool open = false;          // Still being built, so that its values can be used.
};

enum class Effect : std::uint8_t {
  None,
  MayTrap,  // Or make poison: safe to merge and to drop, but not to run where it was not asked for.
  Reads,
  Writes,
};

struct Op {
  std::string_view name;
  std::string syntax;  // What follows the name, with $ for each operand in turn.
  std::vector<Node*> operands;
  std::vector<Node*> results;
  Effect effect = Effect::None;
  Region* home = nullptr;
  int order = 0;
  const Function* callee = nullptr;

  // Of scf.if, scf.for and scf.while, whose operands are the condition or the bounds.
  std::array<Region, 2> regions;
  std::vector<Node*> initial;
  Node* induction = nullptr;
  bool live = false;
};

inline constexpr std::string_view kIf = "scf.if";
inline constexpr std::string_view kFor = "scf.for";
inline constexpr std::string_view kWhile = "scf.while";

struct Function {
  std::string symbol;
  Region body;
  std::vector<Ty> results;
  Effect effect = Effect::None;
  std::vector<Node*> constants;
  std::deque<Node> nodes;
  std::deque<Op> ops;
};

struct GpuModule {
  std::deque<Function> functions;                    // The kernel is the first.
  std::map<std::string, const Function*> instances;  // By what was called and with which types.
  std::set<std::string> symbols;

  Function& add_function(std::string_view name);
};

inline Node* resolved(Node* node) {
  while (node != nullptr && node->replacement != nullptr) node = node->replacement;
  return node;
}

// The name as MLIR and assemblers take it without quotes.
std::string identifier(std::string_view name);

// The literal of a constant, without its type.
std::string constant_text(const Ty& type, const std::vector<Number>& values);

// Sets `live` on what the function's results and stores depend on. Throws Refusal if that is an array without a value.
void mark_live(Function& function);

// The gpu.module, without dead code.
std::string print(GpuModule& module);

}  // namespace kgen::mlir
