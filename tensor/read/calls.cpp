#include <fmt/core.h>

#include <utility>

#include "tensor/operators/operators.h"
#include "tensor/read/call_site.h"
#include "tensor/read/context.h"

namespace kgen::tensor {
namespace {

using Keywords = std::map<std::string_view, Value>;

Value run_definition(Context& context, const syntax::Node& definition, std::span<const Value> arguments,
                     Keywords keywords) {
  decltype(context.variables) locals;
  for (const syntax::Node* parameter : definition.children) {
    Value& value = locals[std::string(parameter->text)];
    if (parameter->op == syntax::Operator::Multiply) {
      const bool is_one_list = arguments.size() == 1 && arguments[0].find<List>() != nullptr;
      value = is_one_list ? arguments[0] : Value(List(arguments.begin(), arguments.end()));
      arguments = {};
    } else if (!arguments.empty()) {
      value = arguments.front();
      arguments = arguments.subspan(1);
    } else if (auto given = keywords.extract(parameter->text)) {
      value = std::move(given.mapped());
    } else if (!parameter->children.empty()) {
      value = evaluate(context, (*parameter)[0]);
    } else {
      Value::reject(fmt::format("{}() lacks its argument `{}`", definition.text, parameter->text));
    }
  }
  if (!arguments.empty() || !keywords.empty())
    Value::reject(fmt::format("kgen does not know all these arguments of {}()", definition.text));
  std::swap(context.variables, locals);
  execute(context, definition.body);
  std::swap(context.variables, locals);
  return std::exchange(context.returned, std::nullopt).value_or(Value());
}

Value call_with(Context& context, std::string_view name, const List& arguments, Keywords keywords) {
  return as_operator(context, name, [&]() -> Value {
    if (const syntax::Node* definition = find_operator(name))
      return run_definition(context, *definition, arguments, std::move(keywords));
    if (!keywords.empty()) Value::reject(fmt::format("kgen does not know {}() with keywords", name));
    if (const std::optional<Op> op = find_op(name)) return apply(context, *op, arguments);
    if (std::optional<Value> result = call_primitive(context, name, arguments)) return *result;
    Value::reject(fmt::format("kgen does not know the operator `{}`", name));
  });
}

}  // namespace

Value as_operator(Context& context, std::string_view name, const std::function<Value()>& apply) {
  if (context.in_operator) return apply();
  context.in_operator = true;
  context.current_operator = name;
  Value result = apply();
  context.in_operator = false;
  bool is_tensor_work = result.find<Selection>() != nullptr;
  for (const Value& part : result.find<List>() != nullptr ? result.as<List>() : List{result}) {
    if (part.find<Tensor>() == nullptr || context.node(part).is_number) continue;
    Graph& graph = context.program.graph;
    graph.nodes[graph.storage_of(part.as<Tensor>().id)].is_result = true;
    is_tensor_work = true;
  }
  if (is_tensor_work) context.program.operators.emplace_back(name);
  return result;
}

Value call(Context& context, std::string_view name, const List& arguments) {
  return call_with(context, name, arguments, {});
}

Value evaluate_call(Context& context, const syntax::Node& call) {
  const CallSite site(call);
  const List arguments = evaluate_all(context, site.positional);
  Keywords keywords;
  for (const auto& [name, expression] : site.keywords) keywords[name] = evaluate(context, *expression);
  return call_with(context, site.name, arguments, std::move(keywords));
}

}  // namespace kgen::tensor
