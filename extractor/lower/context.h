// The state of one function while it is lowered. The handlers of handlers.h are free functions over it.
#pragma once

#include <deque>
#include <unordered_map>
#include <utility>
#include <vector>

#include "extractor/lower/operand.h"
#include "extractor/lower/program.h"
#include "language/codegen_rules.h"

namespace kgen::lower {

// What a kernel and its helpers share.
struct ModuleContext {
  Program& program;
  ir::Module& ir;
  int block_size;
  int steps = 0;
  int depth = 0;
  std::vector<Definition*> lowered_helpers;  // In the order of ir.helpers.

  // About the kernel itself.
  bool uses_scalar_tid = false;
  bool has_long_constant_loop = false;
};

struct Symbol {
  std::string_view name;
  Operand value;
  bool set_in_one_branch = false;
};
using Symbols = std::vector<Symbol>;  // In order of first assignment, which decides the order of merges.

class Context {
 public:
  Context(ModuleContext& module, Definition& definition, ir::Function& function);

  Variable* new_variable(const Type& type, bool is_pointer = false);
  Variable* new_constant(const Constant& constant);
  Operand hold(Object object);
  Variable* as_value(Operand operand) const;
  void use_struct(const Type& type);
  bool is_reference(std::string_view name) const;  // A wp.ref parameter.
  bool is_kernel() const { return &definition == module.program.kernel; }

  template <typename Statement>
  void emit(Statement&& statement) {
    block_->emplace_back(std::forward<Statement>(statement));
  }

  // Runs `fill` with a new block as the place to emit into.
  template <typename Fill>
  ir::Block nested(const Fill& fill) {
    ir::Block block;
    block.reserve(8);
    ir::Block* outer = std::exchange(block_, &block);
    fill();
    block_ = outer;
    return block;
  }

  Symbol* find_symbol(std::string_view name);
  void set_symbol(std::string_view name, Operand value);
  bool is_named(const Variable* variable) const;

  // The value of a wp.static() call that was evaluated where the function is defined, or null.
  const Object* folded(const Node& node) const;
  bool is_literal(const Node& node) const;

  void warn(std::string_view name, std::string message);
  void forbid_adjoint(const std::string& message);  // For what Warp accepts in forward-only code alone.
  [[noreturn]] void fail(std::string_view reason, const std::string& message) const;
  template <typename First, typename... Rest>
  [[noreturn]] void fail(std::string_view reason, fmt::format_string<const First&, const Rest&...> message,
                         const First& first, const Rest&... rest) const {
    fail(reason, fmt::format(message, first, rest...));
  }

  ModuleContext& module;
  Definition& definition;
  ir::Function& function;
  const CodegenRules& rules;
  const Globals& globals;
  const Node* at;  // The innermost node being lowered, for diagnostics.

  Symbols symbols;
  std::vector<Symbols> loop_entries;  // The symbols at the start of each enclosing dynamic loop.
  std::vector<std::string_view> unrolled_counters;
  std::string_view continue_flag;            // The symbol that `continue` clears, if the innermost loop is unrolled.
  std::vector<const Variable*> overwritten;  // By loops, in order.
  int next_label = 0;

  int memory_writes = 0;
  int helper_shared_bytes = 0;
  bool has_bare_return = false;

  std::unordered_map<const Variable*, Operands> tuples;  // What each tuple was made of.
  std::unordered_map<const Variable*, SliceBounds> slices;
  std::unordered_map<const Variable*, ir::ElementPart> parts;  // What each PartAddress points at.
  std::deque<std::vector<Variable*>> result_lists;             // Kept alive for the operands that point at them.

 private:
  friend class Visit;

  ir::Block* block_;
  int line_ = 0;
  std::deque<Object> objects_;
};

// Counts work and recursion against the limits, and quotes the node's line if it is a new one.
class Visit {
 public:
  Visit(Context& context, const Node& node);
  ~Visit();

 private:
  Context& context_;
  const Node* outer_;
};

}  // namespace kgen::lower
