// Lowers one kernel or helper. Its methods are spread over one lower_*.cpp file per group of constructs.
#pragma once

#include <deque>
#include <initializer_list>
#include <span>
#include <unordered_map>
#include <vector>

#include "extractor/lower/program.h"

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
};

using Operands = std::vector<Operand>;

// The target, its indices and then any value: how most builtins take a subscript.
Operands joined(Variable* target, const Operands& indices, std::optional<Operand> last = std::nullopt);

struct Arguments : CallArguments<Operand> {
  const Type* constructed = nullptr;  // The type that was called, as in wp.vec3(...).
  int expected_results = 0;           // The names that the result is unpacked into, or 0.
};

struct ModuleContext {
  const syntax::Tree& tree;
  Program& program;
  ir::Module& module;
  int block_size;
  int steps = 0;
  int depth = 0;
};

class FunctionLowerer {
 public:
  FunctionLowerer(ModuleContext& context, Definition& definition);

  std::unique_ptr<ir::Function> lower();

 private:
  struct Symbol {
    std::string_view name;
    Operand value;
    bool set_in_one_branch = false;
  };
  using Symbols = std::vector<Symbol>;  // In order of first assignment, which decides the order of merges.

  struct SliceBounds {
    int start;
    int stop;
    int step;

    // As slice.indices(length) gives it.
    static SliceBounds within(int length, std::optional<int> start, std::optional<int> stop, int step);
    int count() const;
  };

  // A subscript chain such as a[i][j, k], reduced to one value and the indices still to apply to it.
  struct Subscripted {
    Variable* target;
    std::vector<const Node*> indices;
  };

  // Counts work and recursion against the limits, and quotes the node's line if it is a new one.
  class Visit {
   public:
    Visit(FunctionLowerer& lowerer, const Node& node);
    ~Visit();

   private:
    FunctionLowerer& lowerer_;
    const Node* outer_;
  };

  // function_lowerer.cpp
  Variable* new_variable(const Type& type, bool is_pointer = false);
  Variable* new_constant(const Constant& constant);
  Operand hold(Object object);
  Variable* as_value(Operand operand);
  Variable* load(Variable* variable);
  Variable* copy(Variable* variable);
  Variable* copy_if_pointer(Variable* variable) { return variable->is_pointer ? copy(variable) : variable; }
  void emit(ir::Statement statement) { block_->push_back(std::move(statement)); }
  Symbol* find_symbol(std::string_view name);
  void set_symbol(std::string_view name, Operand value);
  void use_struct(const Type& type);
  void check_results();
  void warn(std::string_view name, std::string message);
  [[noreturn]] void fail(std::string_view reason, const std::string& message) const;

  // Runs `fill` with a new block as the place to emit into.
  template <typename Fill>
  ir::Block nested(const Fill& fill) {
    ir::Block block;
    ir::Block* outer = std::exchange(block_, &block);
    fill();
    block_ = outer;
    return block;
  }

  // lower_statement.cpp
  void statements(syntax::Nodes nodes);
  void statement(const Node& node);
  void if_statement(const Node& node);
  void merge_branches(Variable* condition, const Node& node, const Symbols& if_true);
  template <typename IfTrue, typename IfFalse>
  void branch(Variable* condition, const IfTrue& if_true, bool has_else, const IfFalse& if_false) {
    Variable* loaded = load(condition);
    ir::If statement{loaded, false, nested(if_true)};
    if (has_else && !condition->is_pointer) statement.otherwise = nested(if_false);
    emit(std::move(statement));
    load(condition);  // For Warp's reverse pass, but it lands in the forward one.
    if (!has_else || !condition->is_pointer) return;
    loaded = load(condition);
    emit(ir::If{loaded, true, nested(if_false)});
    load(condition);
  }
  void return_statement(const Node& node);
  void assert_statement(const Node& node);

  // lower_loop.cpp
  void for_statement(const Node& node);
  void while_statement(const Node& node);
  void jump_statement(const Node& node);
  Variable* range_or_unroll(const Node& loop);
  Operand range_argument(const Node& node);
  bool has_pending_static(const Node& node);
  void thaw_unrolled_counters(syntax::Nodes body);
  void loop_body(const Node& loop);
  void write_back_loop_variables();

  // lower_expression.cpp
  Operand expression(const Node& node);
  Variable* value(const Node& node) { return as_value(expression(node)); }
  Operand name(const Node& node);
  Operand unary(const Node& node);
  Operand apply_operator(Operator op, Operand left, Operand right);
  Variable* compare(const Node& node);
  Variable* logical(const Node& node);
  Operand conditional(const Node& node);
  Variable* make_tuple(const Operands& members);
  Operand static_value(const Object& object);
  const Object* folded(const Node& node) const;
  bool is_literal(const Node& node) const;

  // lower_access.cpp
  Operand attribute(const Node& node, Operand object);
  Variable* field_address(Variable* object, std::string_view field, const Type& type);
  Variable* component_index(const Type& type, std::string_view letter);
  const ir::Place* place_of(Variable* variable);
  const ir::Place* extend(const ir::Place* parent, ir::Place::Kind kind, const Operands& indices,
                          std::string_view field = {});
  Subscripted subscripted(const Node& node);
  Operands indices_of(const Subscripted& access);
  Variable* index_into(Variable* target, const Operands& indices);
  Variable* index_array(Variable* array, const Operands& indices);
  Variable* extract(Variable* target, const Operands& indices);
  Type part_type(const Type& whole, const Operands& indices, std::vector<ir::TemplateArgument>& slice_shape);
  SliceBounds constant_slice(const Node& slice, int length);
  Variable* make_slice(const Operands& bounds);
  Variable* array_slice(const Node& slice);
  void unpack_starred(const Node& node, Operands& into);

  // lower_assignment.cpp
  void assignment(const Node& node);
  void assign_name(const Node& node, Operand operand);
  void assign_tuple(const Node& target, const Node& source);
  void check_rebinding(std::string_view name, const Variable& value);
  void augmented_assignment(const Node& node);
  void update_subscript(const Node& node, Operand operand);
  bool try_store_in_element(const Node& target, Variable* stored);
  void store_subscript(Variable* target, const Operands& indices, Operand stored);
  void store_attribute(const Node& target, Variable* object, Operand stored);
  void store_through(Variable* pointer, Operand stored);
  void modify_in_place(std::string_view builtin, Variable* target, const Operands& indices, Operand operand);
  Variable* component_address(Variable* pointer, const Operands& indices);
  Variable* object_to_modify(const Node& node);
  Variable* struct_member(const Node& node);

  // lower_call.cpp
  Operand call(const Node& node, int expected_results = 0);
  std::optional<Object> resolve_statically(const Node& node);
  Operand argument(const Node& node);
  Operand deferred_static(const Node& call);
  Operand call_builtin(std::string_view name, Operands positional);
  Operand call_builtin(const Builtin& builtin, const Arguments& arguments);
  std::optional<Operand> call_overload(const BuiltinOverload& overload, const Arguments& arguments);
  // Numbers the results, then gives constants their variables, then loads pointers, all but the first if asked.
  Operand emit_call(ir::Call call, std::span<const Type> results, const Operands& arguments,
                    bool keep_first_pointer = false);
  Variable* emit_call(ir::Call call, const Type& result, const Operands& arguments, bool keep_first_pointer = false);
  [[noreturn]] void fail_overload(std::string_view name, const Arguments& arguments) const;

  // lower_helper_call.cpp
  std::optional<Operand> call_helper(Overloads& overloads, const Arguments& arguments);
  Definition* select_helper(Overloads& overloads, const Arguments& arguments);
  const ir::Function& lowered_helper(Definition& definition);
  Operand construct_struct(const Type& type, const Arguments& arguments);

  // lower_special_builtin.cpp: builtins that take types or any number of arguments, or that fold.
  std::optional<Operand> call_special(std::string_view name, const Arguments& arguments);
  std::optional<Operand> widen_literal(Scalar wide, const Arguments& arguments);
  Operand construct_vector_or_matrix(TypeKind kind, const Arguments& arguments);
  Operand construct_quaternion(const Arguments& arguments);
  Operand construct_transform(const Arguments& arguments);
  Operand construct_spatial_vector(const Arguments& arguments);
  Operand construct_from_vectors(std::string_view name, const Arguments& arguments);
  Operand construct_identity(std::string_view name, const Arguments& arguments);
  Operand construct_array(std::string_view name, const Arguments& arguments);
  Operands converted_components(const Operands& parts, Scalar scalar);
  Scalar component_scalar(const Arguments& arguments, const Operands& parts);
  Operands tuple_members(Operand operand);
  int constant_int(Operand operand, std::string_view what);
  Type type_argument(const Operand* operand);

  // lower_tile_operator.cpp: indexing, assignment and arithmetic on tiles.
  Operand tile_index(const Node& node, const Type& tile, std::size_t dimension);
  Variable* index_tile(Variable* tile, const Operands& indices);
  Variable* tile_element(Variable* tile, const Operands& indices);
  Type tile_part_type(Variable* tile, const Operands& indices);
  Variable* tile_view(Variable* tile, const Operands& offset, const Operand* shape);
  void store_in_tile(Variable* tile, const Operands& indices, Operand stored);
  void update_tile(std::string_view builtin, Variable* tile, const Operands& indices, Operand operand);
  std::optional<Operand> apply_tile_operator(std::string_view builtin, const Arguments& arguments);
  Variable* emit_tile_alias(std::string_view builtin, Variable* source, TileType alias, const Operands& arguments);

  // lower_tile_builtin.cpp
  class TileCall;
  Operand call_tile_builtin(std::string_view name, const Arguments& arguments);

  ModuleContext& context_;
  Definition& definition_;
  const Names& globals_;
  std::unique_ptr<ir::Function> function_;
  ir::Block* block_;
  const Node* at_;  // The innermost node being lowered, for diagnostics.
  int line_ = 0;
  int next_label_ = 0;
  int memory_writes_ = 0;
  int helper_shared_bytes_ = 0;
  bool has_bare_return_ = false;
  Symbols symbols_;
  std::vector<Symbols> loop_entries_;  // The symbols at the start of each enclosing dynamic loop.
  std::vector<std::string_view> unrolled_counters_;
  std::unordered_map<const Variable*, Operands> tuples_;  // What each tuple was made of.
  std::unordered_map<const Variable*, SliceBounds> slices_;
  std::deque<Object> objects_;
  std::deque<std::vector<Variable*>> result_lists_;
};

}  // namespace kgen::lower
