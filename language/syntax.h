// The syntax tree of a Python file. Kernels are parsed in full, other Python only far enough to pass over it.
#pragma once

#include <cstdint>
#include <memory>
#include <memory_resource>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "language/diagnostics.h"

namespace kgen::syntax {

// The deepest tree that the parser builds, so that walking one cannot overflow the stack.
inline constexpr int kMaxNesting = 200;

// Beside each kind: what `text` and `children` hold.
enum class Kind : std::uint8_t {
  Name,         // text
  Number,       // text
  String,       // [one String per adjacent literal, with its quotes in text]
  Singleton,    // text: True, False, None or ...
  Attribute,    // text; [object]
  Call,         // [function, arguments...]
  Keyword,      // text; [value]
  Starred,      // [value]
  Subscript,    // [object, index]
  Slice,        // [lower, upper, step], any of them null
  Tuple,        // [items...]
  List,         // [items...]
  Dict,         // [key, value, key, value...]; for `**x` the key is Starred, and the value a Pass
  Unary,        // op; [operand]
  Binary,       // op; [left, right]
  Logical,      // op; [operands...]
  Compare,      // [left, Comparand...]
  Comparand,    // op; [right]
  Conditional,  // [test, if true, if false]
  Unsupported,  // text says what: a lambda, a set and the like; [its parts, with a For or Assign for what it binds]

  Expression,  // [value]
  Assign,      // [targets..., value]
  Augmented,   // op; [target, value]
  Annotated,   // annotation; [target] or [target, value]
  If,          // body, orelse; [test]
  For,         // body, orelse; [target, iterable]
  While,       // body, orelse; [test]
  Break,
  Continue,
  Pass,
  Return,      // [] or [value]
  Assert,      // [test]
  Function,    // text, decorators, annotation, body; [Parameter...]
  Parameter,   // text, annotation; [] or [default]. op is Multiply for *args and **kwargs, and for a bare * or /
  Class,       // text, decorators, body; [bases...]
  Import,      // [Alias...]
  ImportFrom,  // text: the module, with its leading dots; [Alias...]
  Alias,       // text: a dotted name or *; [] or [the Name after `as`]
  Other,       // text: its first word; body, after an Expression for each that its line evaluates; [targets...]
  Invalid,     // Not Python, as far as kgen knows. text says why; otherwise like Other
};

enum class Operator : std::uint8_t {
  None,
  Add,
  Subtract,
  Multiply,
  MatrixMultiply,
  Divide,
  FloorDivide,
  Modulo,
  Power,
  BitAnd,
  BitOr,
  BitXor,
  ShiftLeft,
  ShiftRight,
  Plus,
  Minus,
  Invert,
  Not,
  And,
  Or,
  Less,
  LessEqual,
  Greater,
  GreaterEqual,
  Equal,
  NotEqual,
  Is,
  IsNot,
  In,
  NotIn,
};

std::string_view operator_symbol(Operator op);   // "+"
std::string_view operator_builtin(Operator op);  // "add"; empty for comparisons, `and` and `or`

struct Node;
using Nodes = std::span<const Node* const>;

struct Node {
  Kind kind = Kind::Pass;
  Operator op = Operator::None;
  std::uint8_t height = 1;
  SourceLocation location;
  int first_line = 0;  // Above location.line where there are decorators.
  int last_line = 0;
  std::string_view source;  // All of the node's own text.
  std::string_view text;
  const Node* annotation = nullptr;
  Nodes children;
  Nodes body;
  Nodes orelse;
  Nodes decorators;

  bool is(Kind other) const { return kind == other; }
  bool is_name(std::string_view name) const { return kind == Kind::Name && text == name; }
  bool is_literal() const { return kind == Kind::Number || kind == Kind::String || kind == Kind::Singleton; }
  const Node& operator[](std::size_t child) const { return *children[child]; }
};

// Views the source, which must outlive it.
struct Tree {
  std::string_view source;
  Nodes statements;
  std::vector<std::string_view> lines;  // lines[0] is line 1; no line ends.
  std::unique_ptr<std::pmr::monotonic_buffer_resource> arena;
  bool is_plain = true;  // Then no node is Unsupported, Other or Invalid.
};

// Never fails: a statement that does not parse becomes an Invalid node, and parsing goes on after it.
Tree parse(std::string_view source);

// Calls `visit` on the node and all below it, parents first. Annotations and decorators are left out.
template <typename Visit>
void walk(const Node& node, const Visit& visit) {
  visit(node);
  for (const Node* child : node.children) {
    if (child != nullptr) walk(*child, visit);
  }
  for (const Node* statement : node.body) walk(*statement, visit);
  for (const Node* statement : node.orelse) walk(*statement, visit);
}

// The same for statements alone.
template <typename Visit>
void walk_statements(const Node& statement, const Visit& visit) {
  visit(statement);
  for (const Node* inner : statement.body) walk_statements(*inner, visit);
  for (const Node* inner : statement.orelse) walk_statements(*inner, visit);
}

// Calls `visit` on each Name that assigning to the target binds.
template <typename Visit>
void for_each_bound_name(const Node& target, const Visit& visit) {
  if (target.is(Kind::Name)) visit(target);
  if (target.is(Kind::Tuple) || target.is(Kind::List) || target.is(Kind::Starred)) {
    for (const Node* item : target.children) for_each_bound_name(*item, visit);
  }
}

// The targets of an assignment or a `for`; empty for any other node.
Nodes targets_of(const Node& statement);

inline bool is_warp_attribute(const Node& node) { return node.is(Kind::Attribute) && node[0].is_name("wp"); }

// `a` for a.b.c.
const Node& attribute_root(const Node& node);

// What a decorator names: `wp.kernel` for both `@wp.kernel` and `@wp.kernel(...)`.
const Node& decorator_name(const Node& decorator);

// True if a decorator is spelled NAME or anything.NAME, with or without arguments.
bool has_decorator(const Node& definition, std::string_view name);

[[noreturn]] void refuse(std::string_view reason, const Node& at, const std::string& message);

}  // namespace kgen::syntax
