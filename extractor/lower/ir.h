// The typed, structured IR that every printer reads. It keeps Warp's variables, reloads and line markers.
//
// It is not SSA. A variable lives for its whole function, and a loop, an `assign` call or an in-place builtin
// writes it again. A variable set inside a branch may be read after it, by the `where` call that merges the branches.
#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "extractor/lower/callee.h"
#include "language/diagnostics.h"
#include "language/dialect.h"
#include "language/literals.h"
#include "language/syntax.h"
#include "language/types.h"

namespace kgen::ir {

// As Python holds it, whatever the Warp type: wp.float32(1) holds the integer 1, and Warp prints "1".
using Number = std::variant<bool, Integer, double>;

struct Constant {
  enum class Origin : std::uint8_t { Python, WarpScalar, IntEnum, IntFlag, Numpy };

  Type type;
  std::variant<Number, std::string, std::vector<Number>> value;  // A scalar, a string or a composite.
  Origin origin = Origin::Python;
  bool holds_numpy_float32 = false;  // Which prints with only the digits that a float32 needs.

  const Number* number() const { return std::get_if<Number>(&value); }
  const std::string* string() const { return std::get_if<std::string>(&value); }
  template <typename T>
  const T* as() const {
    return std::get_if<T>(number());
  }
};

struct Place;

struct Variable {
  Type type;
  bool is_pointer = false;  // Points at a `type`; a `load` call reads it.
  int number = -1;          // Locals are numbered; parameters and members are named.
  std::string_view name;
  std::optional<Constant> constant;
  const Variable* owner = nullptr;       // If set, this is no variable of its own but the struct member owner.name.
  const Place* origin = nullptr;         // Where the value lives, if Warp keeps track of that.
  Variable* array = nullptr;             // What it points at an element of, if Warp passes that to a `load`.
  const Variable* stands_for = nullptr;  // The pointer that a call loaded it from, whose adjoint the call's updates.
  const Variable* adjoint_of = nullptr;  // If set, this is wp.adjoint[] of that variable.
  const Variable* address_of = nullptr;  // If set, this is that variable as it is passed for a wp.ref.
  bool is_in_temporary = false;          // Points into the result of a call, or into a wp.adjoint.
  bool is_verbatim = false;              // Its name is C++ that a macro takes, for the value and for its adjoint.
  // Of a wp.ref or a tuple: a bit for each member that is annotated with Python's float or int.
  std::uint64_t python_types = 0;
};

inline bool is_linear_array(const Variable& variable) {
  const Type& type = variable.type;
  return type.is(TypeKind::Array) && type.array_kind() == ArrayKind::Plain && type.rank() == 1;
}

// A path from a variable to a part of it. Only the C++ spelling of a FieldAddress depends on it.
struct Place {
  enum class Kind : std::uint8_t { Root, Field, Element, View };

  Kind kind;
  const Place* parent = nullptr;
  std::vector<const Variable*> operands;  // The root, or the indices.
  std::string_view field;
};

struct Statement;
using Block = std::vector<Statement>;

// The comment that quotes a source line.
struct LineMarker {
  int line;
  std::string_view text;
};

// A type prints in Warp's spelling, and text as it is.
using TemplateArgument = std::variant<long, Type, std::string>;

// Of a builtin, a helper or a struct's constructor. Several results are passed as trailing references.
struct Call {
  Callee callee;
  std::vector<TemplateArgument> template_arguments;
  std::string operation;  // For tile_map and tile_reduce: the function passed before the arguments.
  bool braced = false;    // The arguments form an initializer list.
  std::vector<const Variable*> arguments;
  std::vector<const Variable*> results;
};

// result = operands[0] operators[0] operands[1] && operands[1] operators[1] operands[2] ...
struct Compare {
  const Variable* result;
  std::vector<const Variable*> operands;
  std::vector<syntax::Operator> operators;
};

// target = source, or target = target && source, or target = target || source. A pointer is written through.
struct Move {
  const Variable* target;
  const Variable* source;
  syntax::Operator combine = syntax::Operator::None;
};

// How a 64-bit literal keeps its precision.
struct SetConstant {
  const Variable* target;
  Constant value;
};

// result = &object.field, where the object may be a pointer. An array's fields are `shape` and `data`.
struct FieldAddress {
  const Variable* result;
  const Variable* object;
  std::string_view field;
};

// array[indices] followed by the path, which Warp spells with no temporary.
struct ElementPart {
  struct Step {
    enum class Kind : std::uint8_t {
      Field,      // Of a struct, a transform's p or q, or a quaternion's x to w.
      Letter,     // A vector's x to w.
      Component,  // Of a vector, quaternion or transform.
      Row,
      Entry,
    };
    Kind kind;
    std::string_view field;
    std::vector<const Variable*> indices;
  };
  const Variable* array;  // May be a pointer.
  std::vector<const Variable*> indices;
  std::vector<Step> path;
};

struct PartAddress {
  const Variable* result;
  ElementPart part;
};

// Any update but Replace is atomic.
struct PartWrite {
  ElementPart part;
  const Variable* value;
  Update update = Update::Replace;
};

// Where the condition may have changed by the `else`, Warp tests it again, and that is a second If.
struct If {
  const Variable* condition;
  bool negated = false;
  Block body;
  std::optional<Block> otherwise;
  const Variable* reloaded = nullptr;  // The condition as loaded after the branch, for the reverse sweep.
};

// The numbers of the variables that a loop makes: its header's from `first`, then its body's.
struct LoopLocals {
  int first = 0;
  int body = 0;
  int end = 0;
};

// Runs while the iterator has items. The body starts by calling iter_next.
struct For {
  int label;
  const Variable* iterator;
  Block body;
  LoopLocals locals;
};

// Over a constant range that is not empty. Each round sets the item to the counter, and then advances the counter.
struct CountedFor {
  int label;
  const Variable* counter;
  const Variable* item;
  long start;
  long stop;
  long step;
  Block body;
  LoopLocals locals;
};

struct While {
  int label;
  Block test;
  const Variable* condition;
  Block body;
  LoopLocals locals;
};

// Leaves or restarts the innermost loop.
struct Jump {
  bool is_break;
};

struct Return {
  std::vector<const Variable*> values;
  int label = 0;  // Where the reverse sweep starts from this return.
};

// wp.grad(helper)(arguments): the helper's adjoint, run on gradients of zero and a seed of one.
struct Gradient {
  const Function* helper;
  std::vector<const Variable*> arguments;
  std::vector<const Variable*> gradients;
  const Variable* seed;
  const Variable* tuple = nullptr;  // Of the gradients, unless there is just one.
};

struct Assert {
  const Variable* condition;
  std::string_view source;
};

struct Statement : std::variant<LineMarker, Call, Compare, Move, SetConstant, FieldAddress, PartAddress, PartWrite, If,
                                For, CountedFor, While, Jump, Return, Gradient, Assert> {
  using variant::variant;
  const variant& get() const { return *this; }
};

// Visits the statements of the block, and of all blocks in it.
template <typename Visit>
void for_each_statement(std::span<const Statement> block, const Visit& visit) {
  for (const Statement& statement : block) {
    visit(statement);
    std::visit(
        [&](const auto& item) {
          if constexpr (requires { item.test; }) for_each_statement(item.test, visit);
          if constexpr (requires { item.body; }) for_each_statement(item.body, visit);
          if constexpr (requires { item.otherwise; }) {
            if (item.otherwise) for_each_statement(*item.otherwise, visit);
          }
        },
        statement.get());
  }
}

// The C++ that a @wp.func_native gives in place of a body.
struct NativeSnippets {
  std::string forward;
  std::string adjoint;
  std::optional<std::string> replay;
};

enum class Inlining : std::uint8_t { Default, Always, Never };

enum class Role : std::uint8_t {
  Plain,
  CustomGradient,  // Its body is the adjoint of the helper of its name. Its parameters end with the results' adjoints.
  CustomReplay,
};

struct Function {
  std::string name;  // As in C++. Instances of one generic helper share it.
  Role role = Role::Plain;
  std::size_t inputs = 0;  // Of a custom gradient: the parameters that it shares with its helper.
  std::string_view file;
  int line = 0;
  std::deque<Variable> parameters;
  std::deque<Variable> locals;
  std::vector<Type> results;
  Block body;
  bool may_fall_off_end = false;  // It has one result, and Warp adds `return {};`.
  bool writes_memory = false;
  bool takes_gradients = false;  // With wp.grad(). Such a helper has no adjoint.
  int shared_bytes = 0;          // Shared memory for its tiles and those of the hungriest helper that it calls.
  Inlining inlining = Inlining::Default;
  std::optional<NativeSnippets> snippets;

  const Function* custom_gradient = nullptr;
  const Function* custom_replay = nullptr;
  std::string adjoint_error;               // Why Warp refuses to generate its adjoint, if it does.
  std::optional<Refusal> unknown_adjoint;  // Set where kgen cannot be sure of its adjoint's text.

  // Kept alive for the statements that point at them.
  std::deque<Variable> members;
  std::deque<Place> places;
  std::deque<std::string> invented_names;
};

// The functions, and each helper that they call without going through a custom gradient or replay.
std::vector<const Function*> reached_from(std::vector<const Function*> functions);

// The options of @wp.kernel that show in CUDA text.
struct CudaOptions {
  bool grid_stride = true;
  std::vector<long> launch_bounds;
  long max_registers = 0;
};

// One kernel and all that it uses.
struct Module {
  const Dialect* dialect = nullptr;
  std::string source;  // Names and quoted lines are views of it, so a Module never moves.
  syntax::Tree tree;
  std::vector<Type> structs;                       // Each after those that it holds.
  std::vector<std::unique_ptr<Function>> helpers;  // Each after those that it calls.
  std::unique_ptr<Function> kernel;
  std::optional<bool> enables_backward;  // The kernel's own option.
  int launch_rank = 1;
  bool cooperative = false;             // Uses tiles.
  bool has_contiguous_variant = false;  // On a CPU, for launches where each plain 1-D array is dense.
  CudaOptions cuda;
  std::vector<Warning> warnings;  // All but that of division_signs.h.
  // The results of operations that round towards zero, and where each is written.
  std::vector<std::pair<const Variable*, SourceLocation>> divisions;
};

}  // namespace kgen::ir
