// What expressions give and calls take while a function is lowered.
#pragma once

#include <optional>
#include <vector>

#include "extractor/lower/evaluator.h"

namespace kgen::lower {

using ir::Variable;

// What an expression gives: at most one member is set, and none for a call without a result.
struct Operand {
  Variable* variable = nullptr;
  const Object* object = nullptr;  // A type, function or module, or a constant that has no variable yet.
  const std::vector<Variable*>* results = nullptr;

  Operand() = default;
  Operand(Variable* value) : variable(value) {}
  bool operator==(const Operand&) const = default;

  const Constant* constant() const;
  const Type* type() const;  // Null for all but values.
  bool is(TypeKind kind) const { return type() != nullptr && type()->is(kind); }
  bool has_type(const Type& wanted) const { return type() != nullptr && *type() == wanted; }
  const std::string* string() const { return constant() != nullptr ? constant()->string() : nullptr; }
  template <typename T>
  const T* as() const {
    return object != nullptr ? object->as<T>() : nullptr;
  }
};

using Operands = std::vector<Operand>;

// The target, its indices and then any value: how most builtins take a subscript.
Operands joined(Variable* target, const Operands& indices, std::optional<Operand> last = std::nullopt);

struct Arguments : CallArguments<Operand> {
  const Type* constructed = nullptr;  // The type that was called, as in wp.vec3(...).
  int expected_results = 0;           // The names that the result is unpacked into, or 0.
  bool is_one_literal = false;        // As in f(1.5) or f(-1.5).
};

struct SliceBounds {
  int start;
  int stop;
  int step;

  // As slice.indices(length) gives it.
  static SliceBounds within(int length, std::optional<int> start, std::optional<int> stop, int step);
  int count() const;
};

}  // namespace kgen::lower
