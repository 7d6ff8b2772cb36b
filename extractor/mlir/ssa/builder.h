// Builds one function. It merges repeated operations, and knows which conditions hold where it is building.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <unordered_map>

#include "extractor/mlir/ssa/graph.h"

namespace kgen::mlir {

class Builder;

// A node, seen as signed or unsigned. Without a node it stands for a variable that has not been set.
struct Value {
  Builder* builder = nullptr;
  Node* node = nullptr;
  Ty type;

  bool is_constant() const { return node != nullptr && !node->constant.empty(); }
  bool is(Number number) const { return is_constant() && !type.is_vector() && node->constant[0] == number; }
  Number number() const { return node->constant[0]; }
  bool made_by(std::string_view op_name) const {
    return node != nullptr && node->op != nullptr && node->region == nullptr && node->op->name == op_name;
  }
  Value operand(int position) const { return with(node->op->operands[position]); }
  Value with(Node* other) const { return {builder, other, other->type}; }

  // A name for a value that has none. The name of a user's variable replaces it.
  Value suggest(std::string name) const;
};

using Values = std::vector<Value>;
using Arguments = std::span<const Value>;

class Builder {
 public:
  using Fill = std::function<void()>;
  // Gets the values that a loop carries, and changes them.
  using Step = std::function<void(Values&)>;
  using Definition = std::function<Values(Builder&)>;

  Builder(GpuModule& module, Function& function);

  Value parameter(const Ty& type, std::string name);

  // Rounded or wrapped to the type. One number fills a vector.
  Value constant(const Ty& type, Number number) { return constants(type, std::vector(type.count(), number)); }
  Value constants(const Ty& type, std::vector<Number> numbers);
  Value index(long number) { return constant(Ty::index(), number); }
  Value flag(bool truth) { return constant({Scalar::Bool}, truth ? 1 : 0); }

  // `syntax` is what follows the name, with $ for each operand.
  Value emit(std::string_view name, std::string syntax, const Values& operands, const Ty& result,
             Effect effect = Effect::None);
  void emit_store(std::string_view name, std::string syntax, const Values& operands);

  // Calls a private function, which `define` builds the first time that `key` meets these types.
  Values call(std::string key, std::string_view name, Arguments arguments, const Definition& define);

  // With `flatten`, branches that are short and safe are run unconditionally, and merge() selects.
  Op& branch(Value condition, const Fill& if_true, const Fill& if_false, bool flatten = false);
  // The value after the branch, given what each side left.
  Value merge(Op& branch, Value if_true, Value if_false);

  // The first of a while loop's steps also gives its condition. Both loops leave their results in `carried`.
  void for_loop(Value start, Value stop, Value step, Values& carried,
                const std::function<void(Value counter, Values&)>& body);
  void while_loop(Values& carried, const std::function<Value(Values&)>& test, const Step& body);

  // Until the end of the current region.
  void assume(Value condition, bool truth = true);
  std::optional<bool> known(Value condition) const;
  bool is_never_negative(Value integer) const { return lower_bound(integer.node, 0) >= 0; }

  // Whether the node can be used here.
  static bool is_visible(const Node* node);

 private:
  Node* new_node(const Ty& type, Op* op, int position, Region* region = nullptr);
  Op& new_op(std::string_view name, const Values& operands);
  Op& intern(std::string_view name, std::string syntax, const Values& operands, std::span<const Ty> results,
             Effect effect);
  void append(Op& op);
  void inside(Op& op, int region, const Fill& fill);
  Values open_arguments(Op& loop, int region, const Values& carried);
  void close_loop(Op& loop, Values& carried);
  Number lower_bound(const Node* node, int depth) const;

  GpuModule& module_;
  Function& function_;
  Region* region_;
  int order_ = 0;
  int memory_version_ = 0;  // Changes wherever memory may have.
  std::unordered_map<std::string, Op*> interned_;
  std::unordered_map<std::string, Node*> constants_;
  std::vector<std::pair<const Node*, bool>> facts_;
  std::vector<std::pair<const Node*, Number>> bounds_;
};

}  // namespace kgen::mlir
