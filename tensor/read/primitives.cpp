// The functions that the operators in tensor/operators are written with, beside arithmetic.
#include <algorithm>
#include <cmath>

#include "tensor/read/context.h"

namespace kgen::tensor {
namespace {

constexpr std::size_t kMostNodes = 2000;

NodeId id_of(const Value& tensor) { return tensor.as<Tensor>().id; }

// Whether it only adds or drops axes of extent 1.
bool keeps_order(const Node& view, const Shape& source) {
  if (!view.guards.empty() || product_of(view.shape) != product_of(source)) return false;
  std::size_t next = 0;
  for (std::size_t axis = 0; axis < source.size(); ++axis) {
    if (source[axis] == 1) continue;
    while (next < view.shape.size() && view.shape[next] == 1) ++next;
    if (view.at[axis] != Index::axis(next) || view.shape[next++] != source[axis]) return false;
  }
  return true;
}

Node reading(Context& context, Primitive primitive, const Value& source, const Indices& extents, Indices at) {
  Node node{primitive,       Op::Cast,     context.node(source).type, context.shape_from(extents),
            {id_of(source)}, std::move(at)};
  if (node.at.size() != context.node(source).shape.size()) Value::reject("a position has the wrong number of axes");
  return node;
}

// guarded(source, shape, at, conditions, otherwise)
Value guarded(Context& context, const List& given) {
  Node node = reading(context, Primitive::View, given[0], given[1].indices(), given[2].indices());
  for (const Value& guard : given[3].as<List>()) {
    if (guard.find<bool>() == nullptr || !guard.as<bool>()) node.guards.push_back(guard.as<Condition>());
  }
  if (node.guards.empty()) return view_of(context, given[0], node.shape, node.at);
  node.operands.push_back(cast(context, given[4], node.type).id);
  return context.add(std::move(node));
}

// pick(source, shape, at, axis, positions)
Value pick(Context& context, const List& given) {
  Node node = reading(context, Primitive::Gather, given[0], given[1].indices(), given[2].indices());
  node.axes = {static_cast<int>(place_in(node.at.size(), given[3]))};
  node.at[node.axes[0]] = 0;
  node.operands.push_back(id_of(given[4]));
  return context.add(std::move(node));
}

// spread(values, shape, at, axis, positions, mask): with a mask, no two values may go to one place.
Value spread(Context& context, const List& given) {
  Node node{Primitive::Scatter,
            given[5].is_none() ? Op::Add : Op::Cast,
            context.node(given[0]).type,
            context.shape_from(given[1].indices()),
            {id_of(given[0]), id_of(given[4])},
            given[2].indices()};
  node.axes = {static_cast<int>(place_in(node.at.size(), given[3]))};
  node.at[node.axes[0]] = 0;
  if (!given[5].is_none()) node.operands.push_back(id_of(given[5]));
  return context.add(std::move(node));
}

// reduce(kind, source, axes) and scan(kind, source, axes)
Value fold(Context& context, Primitive primitive, const List& given) {
  static const std::map<std::string, Op> kKinds = {{"sum", Op::Add},      {"prod", Op::Mul},  {"min", Op::Min},
                                                   {"max", Op::Max},      {"mean", Op::Mean}, {"argmin", Op::ArgMin},
                                                   {"argmax", Op::ArgMax}};
  const Op op = kKinds.at(given[0].as<std::string>());
  Type type = context.node(given[1]).type;
  if (!is_float(type) && (op == Op::Add || op == Op::Mul)) type = Type::Int64;
  if (type == Type::Bool || (op == Op::Mean && !is_float(type))) Value::reject("the type does not suit the reduction");
  const Tensor source = cast(context, given[1], type);
  Node node{primitive, op, op >= Op::ArgMin ? Type::Int64 : type, context.node(source).shape, {source.id}};
  for (const Value& axis : given[2].as<List>()) {
    const auto place = static_cast<int>(place_in(node.shape.size(), axis));
    if (node.shape[place] != 1) node.axes.push_back(place);
    if (primitive == Primitive::Reduce) node.shape[place] = 1;
  }
  std::ranges::sort(node.axes);
  if (node.axes.empty() && op >= Op::ArgMin) Value::reject("the axis has one element");
  return node.axes.empty() ? source : context.add(std::move(node));
}

Value counted(const Value& count, Index (*item)(std::size_t)) {
  List items;
  for (std::int64_t place = 0; place < count.integer(); ++place) items.emplace_back(item(place));
  return items;
}

bool is_zero(const Graph& graph, const Node& node) {
  if (node.is(Primitive::View) && node.guards.empty()) return is_zero(graph, graph[node.operands[0]]);
  return node.is(Primitive::Constant) && node.constant == 0;
}

struct Function {
  std::size_t arguments;
  Value (*apply)(Context&, const List&);
};

// clang-format off
const std::map<std::string_view, Function> kPrimitives = {
    {"viewed", {3, [](Context& context, const List& it) -> Value { return view_of(context, it[0], it[1].indices(), it[2].indices()); }}},
    {"guarded", {5, guarded}},
    {"pick", {5, pick}},
    {"spread", {6, spread}},
    {"reduce", {3, [](Context& context, const List& it) { return fold(context, Primitive::Reduce, it); }}},
    {"scan", {3, [](Context& context, const List& it) { return fold(context, Primitive::Scan, it); }}},
    {"cast", {2, [](Context& context, const List& it) -> Value { return cast(context, it[0], it[1].as<Type>()); }}},
    {"reshaped", {2, [](Context& context, const List& it) -> Value { return reshape(context, it[0], it[1].indices()); }}},
    {"contract", {2, [](Context& context, const List& it) { return einsum(context, it[0].as<std::string>(), it[1].as<List>()); }}},
    {"position", {2, [](Context& context, const List& it) -> Value {
       return context.add({Primitive::Position, Op::Cast, Type::Int64, context.shape_from(it[0].indices()), {}, {it[1].as<Index>()}});
     }}},
    {"selection", {1, [](Context&, const List& it) -> Value { return Selection{it[0].as<Tensor>()}; }}},
    {"padded_selection", {1, [](Context&, const List& it) -> Value { return it[0].as<Selection>().padded; }}},
    {"axis", {1, [](Context&, const List& it) -> Value { return Index::axis(it[0].integer()); }}},
    {"axes", {1, [](Context&, const List& it) { return counted(it[0], Index::axis); }}},
    {"range", {1, [](Context&, const List& it) { return counted(it[0], [](std::size_t place) { return Index(place); }); }}},
    {"len", {1, [](Context&, const List& it) -> Value { return Index(std::ssize(it[0].as<List>())); }}},
    {"is_list", {1, [](Context&, const List& it) -> Value { return it[0].find<List>() != nullptr; }}},
    {"is_text", {1, [](Context&, const List& it) -> Value { return it[0].find<std::string>() != nullptr; }}},
    {"is_tensor", {1, [](Context&, const List& it) -> Value { return it[0].find<Tensor>() != nullptr; }}},
    {"is_selection", {1, [](Context&, const List& it) -> Value { return it[0].find<Selection>() != nullptr; }}},
    {"is_zero", {1, [](Context& context, const List& it) -> Value { return is_zero(context.program.graph, context.node(it[0])); }}},
};
// clang-format on

}  // namespace

Tensor Context::add(Node node) {
  if (program.graph.nodes.size() > kMostNodes) Value::reject("the program is too long");
  node.made_by = current_operator;
  return {program.graph.add(std::move(node))};
}

Shape Context::shape_from(const Indices& extents) {
  Shape shape;
  for (const Index& extent : extents) {
    if (extent.constant().value_or(1) < 1 || !variables_in({&extent, 1}).empty())
      Value::reject(python_text(extent) + " is no extent that kgen can work with");
    shape.push_back(program.graph.extent(extent, target));
  }
  return shape;
}

Tensor view_of(Context& context, const Value& source, const Indices& extents, Indices at) {
  Node node = reading(context, Primitive::View, source, extents, std::move(at));
  const Node& operand = context.node(source);
  node.same_order = keeps_order(node, operand.shape) && !operand.is_number;
  return node.same_order && node.shape == operand.shape ? source.as<Tensor>() : context.add(std::move(node));
}

std::optional<Value> call_primitive(Context& context, std::string_view name, const List& arguments) {
  const auto found = kPrimitives.find(name);
  // A program may call only what PyTorch has.
  if (found == kPrimitives.end() || name == context.current_operator) return std::nullopt;
  if (arguments.size() != found->second.arguments) throw InternalError(std::string(name) + " has other arguments");
  return found->second.apply(context, arguments);
}

}  // namespace kgen::tensor
