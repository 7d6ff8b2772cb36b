// Follows PyTorch text symbolically, and leaves the graph of what it computes. No Python runs.
#pragma once

#include <map>

#include "language/syntax.h"
#include "tensor/graph/program.h"
#include "tensor/read/value.h"

namespace kgen::tensor {

struct Context {
  Program program;
  std::map<std::string, Value, std::less<>> variables;
  std::optional<Value> returned;
  std::string target = "out";  // The program's variable that is being computed.
  std::string current_operator;
  bool in_operator = false;
  bool in_declaration = false;  // Unknown names are new sizes.

  const Node& node(const Value& tensor) const { return program.graph[tensor.as<Tensor>().id]; }
  Tensor add(Node node);
  Shape shape_from(const Indices& extents);
};

// statements.cpp and expressions.cpp. All throw Refusal.
void execute(Context& context, syntax::Nodes statements);
Value evaluate(Context& context, const syntax::Node& expression);
List evaluate_all(Context& context, syntax::Nodes expressions);
bool is_true(const Value& value);

// calls.cpp
Value call(Context& context, std::string_view name, const List& arguments);
Value evaluate_call(Context& context, const syntax::Node& call);
// Notes what the program itself calls, and not what that calls in turn.
Value as_operator(Context& context, std::string_view name, const std::function<Value()>& apply);

// primitives.cpp
std::optional<Value> call_primitive(Context& context, std::string_view name, const List& arguments);
Tensor view_of(Context& context, const Value& source, const Indices& extents, Indices at);

// elementwise.cpp
std::optional<Op> find_op(std::string_view name);
Value apply(Context& context, Op op, const List& operands);
Tensor cast(Context& context, const Value& value, Type type);

// layout.cpp
Tensor reshape(Context& context, const Value& tensor, Indices shape);
Value subscript(Context& context, const Value& tensor, const syntax::Node& index);
Value einsum(Context& context, const std::string& equation, const List& operands);

}  // namespace kgen::tensor
