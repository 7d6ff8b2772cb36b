#include <fmt/core.h>

#include <utility>

#include "tensor/read/context.h"

namespace kgen::tensor {
namespace {

// A name in the program is better than one inside an operator, and the first of each is kept.
void name_node(Context& context, std::string_view name, const Value& value, std::size_t nodes_before) {
  if (value.find<Tensor>() == nullptr) return;
  Graph& graph = context.program.graph;
  for (const NodeId id : {value.as<Tensor>().id, graph.storage_of(value.as<Tensor>().id)}) {
    if (std::cmp_greater_equal(id, nodes_before) && name != "input") graph.nodes[id].name = name;
  }
}

void assign_to(Context& context, const syntax::Node& target, Value value, std::size_t nodes_before) {
  if (target.is(syntax::Kind::Name)) {
    name_node(context, target.text, value, nodes_before);
    context.variables[std::string(target.text)] = std::move(value);
  } else if (target.is(syntax::Kind::Tuple) && value.as<List>().size() == target.children.size()) {
    for (std::size_t item = 0; item < target.children.size(); ++item)
      assign_to(context, target[item], value.as<List>()[item], nodes_before);
  } else if (target.is(syntax::Kind::Subscript) && context.in_operator) {
    List list = evaluate(context, target[0]).as<List>();
    list[place_in(list.size(), evaluate(context, target[1]))] = std::move(value);
    assign_to(context, target[0], std::move(list), nodes_before);
  } else {
    Value::reject(fmt::format("kgen cannot assign this to `{}`", target.source));
  }
}

void require(Context& context, const syntax::Node& test) {
  const Value value = evaluate(context, test);
  Graph& graph = context.program.graph;
  if (const auto* need = value.find<Condition>(); need != nullptr && need->op == Op::GreaterEqual) {
    graph.never_negative.push_back(need->left - need->right);
  } else if (!is_true(value)) {
    Value::reject(fmt::format("{}() needs `{}`", context.current_operator, test.source));
  }
}

// Only operators have these.
void execute_control(Context& context, const syntax::Node& statement) {
  switch (statement.kind) {
    case syntax::Kind::Assert: return require(context, statement[0]);
    case syntax::Kind::If:
      return execute(context, is_true(evaluate(context, statement[0])) ? statement.body : statement.orelse);
    case syntax::Kind::For: {
      const Value items = evaluate(context, statement[1]);
      for (const Value& item : items.as<List>()) {
        assign_to(context, statement[0], item, SIZE_MAX);
        execute(context, statement.body);
      }
      return;
    }
    case syntax::Kind::Augmented:
      return assign_to(context, statement[0], apply(context, Op::Add, evaluate_all(context, statement.children)),
                       SIZE_MAX);
    default: throw InternalError(fmt::format("an operator has the statement `{}`", statement.source));
  }
}

void execute_one(Context& context, const syntax::Node& statement) {
  if (statement.is(syntax::Kind::Assign) && statement.children.size() == 2) {
    const syntax::Node& first = statement[0].is(syntax::Kind::Tuple) ? statement[0][0] : statement[0];
    if (!context.in_operator) context.target = first.text;
    const std::size_t nodes_before = context.program.graph.nodes.size();
    assign_to(context, statement[0], evaluate(context, statement[1]), nodes_before);
  } else if (statement.is(syntax::Kind::Return) && !statement.children.empty()) {
    if (!context.in_operator) context.target = "out";
    context.returned = evaluate(context, statement[0]);
  } else if (context.in_operator) {
    execute_control(context, statement);
  } else {
    Value::reject("a tensor program has only assignments and a `return`");
  }
}

}  // namespace

void execute(Context& context, syntax::Nodes statements) {
  const bool is_program = !context.in_operator;
  for (const syntax::Node* statement : statements) {
    if (context.returned) return;
    try {
      execute_one(context, *statement);
    } catch (const Refusal& refusal) {
      if (!is_program) throw;
      syntax::refuse(refusal.reason(), *statement, fmt::format("{}, in `{}`", refusal.what(), statement->source));
    }
  }
}

}  // namespace kgen::tensor
