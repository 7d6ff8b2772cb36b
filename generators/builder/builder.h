// Builds a program one node and one statement at a time, and refuses what is ill typed, unsafe, pointless or against
// the policy. A refusal throws nothing: it sticks until the caller restores a checkpoint.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "generators/builder/analysis.h"
#include "generators/builder/program.h"
#include "generators/policy.h"

namespace kgen::gen {

class Builder {
  struct OpenBlock {
    int id;
    std::size_t header;       // Of an `if` chain, the first.
    NodeId condition;         // Of the latest branch.
    Flow before;              // The whole statement.
    Flow at_branch;           // Before the latest condition.
    bool is_endless = false;  // It holds the rest of the kernel.
  };

 public:
  struct Checkpoint {
    std::size_t nodes, operands, statements, functions, steps, variables;
    int depth;
    Flow flow;
    Traits used;
    int function;
    bool paragraph;
    Phrase comment;
  };

  explicit Builder(const Policy& policy);
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;

  Program program;

  bool failed() const { return !analysis_.fault.empty(); }
  std::string_view fault() const { return analysis_.fault; }
  NodeId refuse(std::string_view reason);  // Returns a harmless node, so that callers need not check.

  // What was built before it must stay open until it is restored. Earlier variables keep marks such as `written`.
  Checkpoint checkpoint() const;
  void restore(Checkpoint checkpoint);

  void use(Traits traits);
  Traits used() const { return used_; }  // In the kernel itself, not in its helpers.

  // Notes that what was built since `used_before` held will move into a helper.
  void move_to_helper(Traits used_before) {
    constexpr Traits kStillThere = ~trait::kFeatures | trait::kVecOrMat | trait::kQuatOrTransform | trait::kNdArray |
                                   trait::kStatic | trait::kRandom | trait::kConstant | trait::kComment;
    used_ = used_before | (used_ & kStillThere) | trait::kHelperCall;
  }

  Type type_of(const Role& role) const {
    return role.form == Form::Any       ? policy_.element
           : role.form == Form::AnyPart ? Type(policy_.element.scalar())
                                        : gen::type_of(role, policy_.real, policy_.width);
  }
  Type type_of(NodeId node) const { return program.nodes[node].type; }
  Estimate estimate(NodeId node) { return analysis_.evaluate(node); }
  Estimate& known(VariableId variable) { return analysis_.flow.values[variable]; }

  VariableId declare(Variable variable);
  bool is_visible(VariableId variable) const;

  NodeId literal(double value, Scalar scalar);
  NodeId read(VariableId variable) { return program.add_read(variable); }
  NodeId element(VariableId array, std::span<const NodeId> indices);
  NodeId component(std::span<const NodeId> whole_and_indices);
  NodeId view(VariableId array, std::span<const NodeId> indices);
  NodeId is_given(NodeId element);  // An optional array is false when the caller passes None.
  NodeId slice(int first, int end);
  NodeId field(NodeId whole, std::string_view name);
  NodeId atomic_call(std::string_view name, std::span<const NodeId> element_and_values);
  NodeId apply(const Operation& operation, std::span<const NodeId> operands);
  NodeId unary(std::string_view symbol, NodeId operand) { return apply(*find_operator(symbol), {&operand, 1}); }
  NodeId binary(std::string_view symbol, NodeId left, NodeId right);
  NodeId call(std::string_view name, std::initializer_list<NodeId> operands) {
    return apply(*find_function(name), operands);
  }
  NodeId construct(const Type& type, std::span<const NodeId> operands);
  NodeId choice(NodeId condition, NodeId if_true, NodeId if_false);
  NodeId call_helper(int function, std::span<const NodeId> arguments);

  // Like apply, but as a person would write it: a + (b - c) loses its parentheses, and a + -1 becomes a - 1.
  NodeId tidy_binary(const Operation& operation, NodeId left, NodeId right);

  void launch(std::span<const VariableId> indices);  // They are wp.tid(), within program.dim.
  void assign(NodeId target, NodeId value);
  void atomic(std::string_view name, NodeId element, NodeId value);
  void perform(StatementKind kind, NodeId value);  // An effect or an assertion.
  void jump(StatementKind kind, NodeId value = kNone);
  void open(Statement header);
  void open_to_the_end(Statement header);
  bool is_at_the_top() const { return blocks_.empty() || blocks_.back().is_endless; }
  void open_next_branch(StatementKind kind, NodeId condition);
  void leave_branch();  // Before the condition of an elif is built.
  void close();
  int depth() const { return static_cast<int>(blocks_.size() - helper_base_); }
  int loop_depth(bool with_strides = false) const;  // Strides are the loop over a thread's items.
  int block() const { return blocks_.empty() ? 0 : blocks_.back().id; }

  // Statements go into a new helper until end_helper().
  int begin_helper(std::string_view names);
  void end_helper();
  bool in_helper() const { return function_ != 0; }
  Body& body() { return program.functions[function_].body; }

  // For the next statement.
  void start_paragraph() { paragraph_ = true; }
  void comment(Phrase phrase) { comment_ = phrase; }

  // Refuses a comparison, clamp or the like that can go only one way, in what was built since the checkpoint.
  void check_decisions(const Checkpoint& since);

  // The same for one expression, which must also be defined, and of a moderate size.
  void check_value(NodeId expression);

 private:
  void check_decisions(NodeId expression);
  void append(Statement statement);
  void run(const Statement& statement);  // Appends it and analyses it.
  void use_type(const Type& type);
  std::optional<Type> result_type(const Operation& operation, std::span<const NodeId> operands);
  NodeId looked_through(NodeId node) const;
  bool may_be_named_constant(NodeId node) const;
  std::uint64_t terms_of(NodeId node) const;
  bool is_pointless(const Operation& operation, std::span<const NodeId> operands) const;

  const Policy& policy_;
  Analysis analysis_;
  std::vector<OpenBlock> blocks_;
  Traits used_ = 0;
  int next_block_ = 1;
  int function_ = 0;
  std::size_t helper_base_ = 0;
  Flow before_helper_;
  bool paragraph_ = false;
  Phrase comment_;
};

}  // namespace kgen::gen
