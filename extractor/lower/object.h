// The Python objects that kgen can know without running Python.
#pragma once

#include <fmt/core.h>

#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <variant>
#include <vector>

#include "extractor/lower/ir.h"
#include "language/builtins.h"

namespace kgen::lower {

using ir::Constant;
using syntax::Kind;
using syntax::Node;
using syntax::Operator;
using syntax::refuse;

template <typename First, typename... Rest>
[[noreturn]] void refuse(std::string_view reason, const Node& at,
                         fmt::format_string<const First&, const Rest&...> message, const First& first,
                         const Rest&... rest) {
  refuse(reason, at, fmt::format(message, first, rest...));
}

struct Object;
struct Overloads;
using Names = std::unordered_map<std::string_view, Object>;

// A tuple or list, or a dictionary's keys and values in turn.
struct Collection {
  Kind kind;
  std::shared_ptr<const std::vector<Object>> items;
};

struct TypeObject {
  Type type;
  bool is_python_builtin = false;  // `float` rather than wp.float32: Warp spells some calls by the name.
};

// An enum, or a plain class that groups constants and helpers.
struct Class {
  std::shared_ptr<const Names> members;
};

// A module or function that kgen knows by name, such as "math", "warp.static" or "builtins.len".
struct LibraryName {
  std::string path;
};

// One that Warp writes in Python, such as wp.norm_l2.
struct WarpFunction {
  std::string_view name;
};

// What wp.grad(helper) gives.
struct GradientOf {
  Overloads* helpers;
};

// An item of a collection in a source that asks which items are read. See watched.h.
struct Watched {
  int number;
  std::set<int>* reads;
  std::shared_ptr<const Object> value;  // Null if the source does not give it.
};

struct Object : std::variant<std::monostate, Constant, Collection, TypeObject, Class, LibraryName, const Builtin*,
                             Overloads*, WarpFunction, GradientOf, Watched> {
  using variant::variant;

  template <typename T>
  const T* as() const {
    return std::get_if<T>(this);
  }
  const std::string* string() const { return as<Constant>() != nullptr ? as<Constant>()->string() : nullptr; }
  bool is_none() const { return index() == 0; }
  bool is_library(std::string_view path) const {
    return as<LibraryName>() != nullptr && as<LibraryName>()->path == path;
  }
  bool is_function() const;  // A helper or a builtin that is a value in Python too.
  bool is_callable() const { return is_function() || as<GradientOf>() != nullptr; }
};

// A module's names, and the Warp that it imports.
struct Globals : Names {
  const Dialect* dialect = nullptr;
  std::set<int>* reads = nullptr;  // Set if the source may hold watched parts.
};

Constant python_constant(ir::Number number);
Constant python_string(std::string text);
Constant python_int(long value);
Constant literal_constant(const Node& literal);

bool is_enum_member(const Constant& constant);
Constant without_enum(Constant constant);  // int(member)

double to_double(const ir::Number& number);
bool is_true(const Constant& constant);

// The value of a Python int that fits in 32 bits; otherwise refuses, saying that `what` must be one.
int small_integer(const Object& object, const Node& at, std::string_view what);

inline syntax::Nodes indices_of(const Node& subscript) {
  return subscript[1].is(Kind::Tuple) ? subscript[1].children : subscript.children.subspan(1);
}

// An array's element, and any other type as it is.
inline Type held_type(const Type& type) { return type.is(TypeKind::Array) ? type.element() : type; }

// Stands for several types in an annotation, alone or as an array's element.
bool is_generic(const Type& type);

}  // namespace kgen::lower
