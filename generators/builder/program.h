// A generated kernel before it is text. Everything refers to everything else by number and only ever grows, so that a
// failed step is undone by cutting the lists back.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "generators/builder/estimate.h"
#include "generators/builder/operations.h"
#include "generators/vocabulary.h"
#include "language/types.h"

namespace kgen::gen {

using NodeId = int;
using VariableId = int;
inline constexpr int kNone = -1;
inline constexpr double kInfinity = 1e29;  // What a literal holds to be spelled wp.inf.

enum class NodeKind : std::uint8_t {
  Literal,
  Variable,
  Load,        // Of the array `variable`, with the operands as indices.
  Shape,       // Of the array `variable`, along the axis `number`.
  Component,   // Of the first operand, with the others as indices.
  Operation,   // An operator or a builtin.
  Construct,   // A conversion or a constructor.
  Choice,      // a if condition else b, with the operands (condition, a, b).
  HelperCall,  // Of the function `number`.
  Tuple,
  ThreadId,
  View,        // What is left of the array `variable` after the operands as indices.
  Field,       // Of the operand, by the name `pattern`.
  Slice,       // Of components: the operands are the first and one past the last. With none, it is all of them.
  Keyword,     // An argument, by the name `pattern` or else by that of the parameter `number`.
  Text,        // A string with its quotes, or the name of a builtin.
  AtomicCall,  // The atomic `pattern` on the first operand, for the element's earlier value.
  TypeName,
};

struct Node {
  NodeKind kind;
  Type type;
  const Operation* operation = nullptr;
  VariableId variable = kNone;
  double number = 0;
  std::string_view pattern = {};
  int first_operand = 0;
  int operand_count = 0;
  unsigned outcomes = 0;  // Those that the analysis has found possible so far.
};

// True words about some code. In them WHAT stands for `about`, or if that is null for all the kernel's topics.
struct Phrase {
  std::string_view text;
  const Noun* about = nullptr;

  bool empty() const { return text.empty(); }
};

enum class StatementKind : std::uint8_t {
  Assign,
  Atomic,
  Effect,
  Assert,
  If,
  Elif,
  Else,
  For,
  While,
  Break,
  Continue,
  Return
};

// A body is a flat list: a block is the run of deeper statements after its header.
struct Statement {
  StatementKind kind;
  int depth = 0;
  NodeId target = kNone;
  NodeId value = kNone;          // Also a condition, the tuple of range()'s arguments, or a query to loop over.
  std::string_view atomic = {};  // "add", "min"...
  Phrase comment = {};
  bool starts_paragraph = false;
  bool reversed = false;  // Of a loop over a range.
  int most_trips = 0;     // Of a `while` whose end intervals cannot prove, as its author vouches.
};

using Body = std::vector<Statement>;

enum class Storage : std::uint8_t {
  Local,
  Size,  // Of an extent. Polishing makes it a parameter, a constant or an array's shape.
  Parameter,
  Constant,
  Array,
};

inline constexpr int kMaxRank = 4;
inline constexpr int kMaxAxisLength = 32;  // Of an axis that grows.

struct Variable {
  Storage storage = Storage::Local;
  Type type;  // For an array, of its elements.
  const Role* role = nullptr;
  std::string_view names = {};  // Preferred to the role's.
  const Noun* about = nullptr;  // The quantity that it holds, or that WHAT means in its names.
  Estimate initial = {};        // Of anything but a local. Inputs are drawn within its bounds.
  Fill fill = Fill::Spread;
  int function = 0;
  int block = 0;
  NodeId definition = kNone;  // Its value, if that is certain.
  std::uint64_t terms = 0;    // The variables that it is a plain sum of, which must not be subtracted from it again.

  int rank = 0;
  std::array<int, kMaxRank> shape = {};
  std::array<int, kMaxRank> axes = {};  // Extents. An axis with none grows to fit its indices.
  bool read_by_others = false;          // Some thread reads an element that is not its own.
  bool written = false;
  bool output = false;
  int group = kNone;  // The struct that it is a field of.

  std::string_view enumeration = {};  // That a constant is a member of.
  VariableId source = kNone;          // The array that a local is named for.
  NodeId default_value = kNone;       // Of a helper's parameter.
};

struct Function {
  std::string_view names = {};
  Phrase summary = {};
  std::vector<VariableId> parameters = {};
  Body body = {};
  VariableId named_for = kNone;  // Its name ends with that of this variable.
  bool named_for_summary = false;
  bool generic = false;  // Its numeric parameters are annotated as Any.
};

// One rule, as it was applied.
struct Step {
  Phrase summary;
  int begin = 0;  // Its statements in the kernel.
  int end = 0;
  VariableId result = kNone;
  bool is_law = false;      // Its summary starts with a verb, and could name a function.
  bool is_one_law = false;  // No other law is within it.
  bool outlined = false;    // To be moved into a helper.
};

struct Group {
  bool per_item = false;  // An array of structs, rather than one struct.
  bool of_arrays = false;
  bool local = false;  // A variable of the kernel, rather than a parameter.
};

// Returns the item's number. A reference into one of a program's lists ends when the list grows. That seldom shows, so
// with AddressSanitizer the list moves every time.
template <typename Item>
int grow(std::vector<Item>& list, Item item) {
#ifdef __SANITIZE_ADDRESS__
  list.shrink_to_fit();
#endif
  list.push_back(std::move(item));
  return static_cast<int>(list.size()) - 1;
}

struct Program {
  const Domain* domain = nullptr;
  std::string_view names;  // These three are its job's.
  Phrase purpose;
  std::vector<const Noun*> topics;
  bool is_one_law = false;  // The job does nothing but store its one topic.
  std::vector<Node> nodes;
  std::vector<NodeId> operand_list;
  std::vector<Variable> variables;
  std::vector<Function> functions;  // The kernel is the first.
  std::vector<Step> steps;
  std::vector<Group> groups;
  std::vector<int> sizes;  // By extent.
  std::vector<int> dim;
  unsigned all_axes = 0;  // As in Estimate::owner.
  bool batched = false;
  bool is_single = false;  // It handles one item, rather than all.
  int rank = 1;            // Launch axes, not counting the batch.

  Body& kernel() { return functions.front().body; }
  const Body& kernel() const { return functions.front().body; }

  std::span<const NodeId> operands(NodeId node) const {
    return std::span(operand_list).subspan(nodes[node].first_operand, nodes[node].operand_count);
  }
  NodeId add(Node node, std::span<const NodeId> operands = {});
  NodeId add_read(VariableId variable);
  NodeId add_reads(std::span<const VariableId> several);  // A tuple, unless there is only one.

  bool is_operator(NodeId node, std::string_view symbol) const {
    return nodes[node].kind == NodeKind::Operation && nodes[node].operation->symbol == symbol;
  }
  bool same(NodeId a, NodeId b) const;

  // The variable that a target is, or is a part of.
  VariableId root_of(NodeId target) const {
    return nodes[target].variable != kNone ? nodes[target].variable : root_of(operands(target)[0]);
  }

  // Whether it, or anything below it, must run exactly where it stands.
  bool has_effect(NodeId node) const;
  bool has_variable(NodeId node) const;
  bool is_store(const Statement& statement) const {
    return statement.target != kNone && variables[root_of(statement.target)].storage == Storage::Array;
  }
  bool is_pure(const Statement& statement) const;  // It changes nothing but locals, and goes on.
  bool reads(const Body& body, VariableId variable) const;

  // Calls `visit` on a node and all below it.
  template <typename Visit>
  void walk(NodeId node, const Visit& visit) const {
    if (node == kNone) return;
    visit(node);
    for (const NodeId operand : operands(node)) walk(operand, visit);
  }

  // Calls `visit` on every node whose value the statement uses.
  template <typename Visit>
  void walk_reads(const Statement& statement, const Visit& visit) const {
    walk(statement.value, visit);
    if (statement.target == kNone) return;
    const NodeKind kind = nodes[statement.target].kind;
    if (kind == NodeKind::Load || kind == NodeKind::Component || kind == NodeKind::Field) walk(statement.target, visit);
  }
};

inline bool has_effect(const Node& node) {
  return node.kind == NodeKind::AtomicCall ||
         (node.operation && ((node.operation->traits & (trait::kRandom | trait::kEffect)) ||
                             (node.operation->first_output > 0 && node.operand_count > node.operation->first_output)));
}

inline bool continues_branch(const Statement& statement) {
  return statement.kind == StatementKind::Elif || statement.kind == StatementKind::Else;
}

// The new statement takes over the depth and the comment.
void insert_above(Body& body, std::size_t at, Statement statement);

// One past the last statement of the block that `header` opens.
std::size_t block_end(const Body& body, std::size_t header);

}  // namespace kgen::gen
