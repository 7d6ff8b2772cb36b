// The value of a node at a position. Maps and views are written where they are used, which is what fuses them.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "support/error.h"
#include "support/words.h"
#include "tensor/print/writer.h"

namespace kgen::tensor {
namespace {

constexpr std::size_t kLongestOperand = 56;

Expression value_named(KernelWriter& writer, const Use& use, const std::string& name);

bool is_word(const Expression& value) {
  return std::ranges::all_of(value.text,
                             [](char letter) { return words::is_letter(letter) || letter == '.' || letter == '-'; });
}

std::string_view noun_for_map(const Node& node) {
  if (node.type == Type::Bool) return "holds";
  switch (node.op) {
    case Op::Add: return "sum";
    case Op::Sub: return "diff";
    case Op::Mul: return "product";
    case Op::Div: return "ratio";
    case Op::Abs: return "magnitude";
    default: return "value";
  }
}

Expression index_value(const Index& index) {
  const bool is_one_word = c_operand(index) == c_text(index) && index.constant().value_or(0) >= 0;
  return {c_text(index), is_one_word ? Binding::Primary : Binding::Sum, true};
}

Expression load(KernelWriter& writer, const Use& use, const std::string& name) {
  const std::string& buffer = writer.whole.plan.buffers.at(use.node);
  const Type type = writer.whole.storage_type(use.node);
  const Index offset = writer.code.shortest(offset_of(use.at, writer.graph[use.node].shape));
  if (offset == writer.element && type == Type::Float32) {
    if (!writer.streamed.contains(use.node))
      writer.streamed[use.node] = claim_name(buffer + "_value", writer.element_names);
    return {writer.streamed[use.node]};
  }
  const std::string element = fmt::format("{}[{}]", buffer, c_text(offset));
  const bool is_free = !name.empty() && !writer.whole.plan.names.contains(name);
  return kept(writer, type, is_free ? name : buffer + "_value",
              {type == Type::Float16 ? "__half2float(" + element + ")" : element}, Inlining::Always);
}

Use operand_use(const KernelWriter& writer, const Use& use, std::size_t which) {
  const NodeId operand = writer.graph[use.node].operands[which];
  return {operand, broadcast_position(writer.graph[operand].shape, use.at)};
}

bool is_size_as_float(const Graph& graph, NodeId id) {
  return graph[id].is_map(Op::Cast) && is_float(graph[id].type) && graph[graph[id].operands[0]].is(Primitive::Position);
}

Expression map_value(KernelWriter& writer, const Use& use) {
  const Graph& graph = writer.graph;
  const Node& node = graph[use.node];
  std::vector<Expression> operands;
  for (std::size_t which = 0; which < node.operands.size(); ++which) {
    Use operand = operand_use(writer, use, which);
    const Node& source = graph[operand.node];
    // Beside a float, C++ converts an int by itself.
    if (node.op >= Op::Add && node.op <= Op::Div && source.is_number && is_size_as_float(graph, operand.node) &&
        !is_size_as_float(graph, node.operands[1 - which]))
      operand.node = source.operands[0];
    Expression value = value_of(writer, operand);
    if (node.op == Op::Square || value.text.size() > kLongestOperand)
      value = kept(writer, source.type, local_name(writer, operand.node, noun_for_map(source)), value);
    value.is_int = value.is_int && !is_float(source.type);
    operands.push_back(std::move(value));
  }
  return spell(writer.whole, node.op, node.type, graph[node.operands[0]].type, operands);
}

Index with_part_replaced(const Index& index, const Index& part, const Index& name) {
  if (index == part) return name;
  return index.substituted([&](const Atom& atom) {
    return atom.has_operands() && atom.left == part ? std::optional(combined(atom.kind, name, atom.right))
                                                    : std::nullopt;
  });
}

// A position that is both tested and used gets a name.
void name_tested_positions(KernelWriter& writer, const Shape& source, const Use& use, Indices& at,
                           std::vector<Condition>& guards) {
  for (const Condition& guard : guards) {
    const Index tested = guard.left;
    const auto uses_it = [&](const Index& index) { return with_part_replaced(index, tested, 0) != index; };
    const auto axis = std::ranges::find_if(at, uses_it);
    if (axis == at.end() || tested.at(use.at).terms().size() < 2) continue;
    const Index name = writer.code.bind("src_" + variable_name(source[axis - at.begin()]), c_text(tested.at(use.at)));
    *axis = with_part_replaced(*axis, tested, name);
    for (Condition& other : guards) other.left = with_part_replaced(other.left, tested, name);
  }
}

Expression view_value(KernelWriter& writer, const Use& use, const std::string& name) {
  const Node& node = writer.graph[use.node];
  Indices at = node.at;
  std::vector<Condition> guards = node.guards;
  name_tested_positions(writer, writer.graph[node.operands[0]].shape, use, at, guards);
  const auto source = [&] { return value_named(writer, {node.operands[0], substituted(at, use.at)}, name); };
  const auto otherwise = [&] { return value_of(writer, operand_use(writer, use, 1)); };
  std::vector<std::string> tests;
  for (const Condition& guard : guards) {
    const Index left = guard.left.at(use.at);
    const Index right = guard.right.at(use.at);
    const std::optional<std::int64_t> difference = (left - right).constant();
    if (difference && !guard.holds(*difference)) return otherwise();
    const bool is_sure = left.atom() != nullptr && left.atom()->left != 0 && guard.op == Op::GreaterEqual && right == 0;
    if (!difference && !is_sure)
      tests.push_back(
          spell(writer.whole, guard.op, Type::Bool, Type::Int32, {index_value(left), index_value(right)}).text);
  }
  if (tests.empty()) return source();
  return choose(writer, node.type, local_name(writer, use.node, "value"), fmt::format("{}", fmt::join(tests, " && ")),
                source, otherwise);
}

Expression gather_value(KernelWriter& writer, const Use& use, const std::string& name) {
  const Node& node = writer.graph[use.node];
  const Expression place = value_of(writer, operand_use(writer, use, 1));
  Indices at = substituted(node.at, use.at);
  const std::string key = "place " + place.text;
  if (writer.code.find(key) == nullptr) {
    const std::string wanted = variable_name(writer.graph[node.operands[0]].shape[node.axes[0]]);
    writer.code.remember(key, writer.code.hoisted(variables_in(operand_use(writer, use, 1).at), [&]() -> Expression {
      return {
          writer.code.define("int", "picked_" + wanted, place.is_int ? place.text : writer.whole.cast("int", place))};
    }));
  }
  at[node.axes[0]] = Index::variable(writer.code.find(key)->text);
  return value_named(writer, {node.operands[0], at}, name);
}

Expression computed_value(KernelWriter& writer, const Use& use, const std::string& name) {
  const Node& node = writer.graph[use.node];
  writer.computed.insert(use.node);
  switch (node.primitive) {
    case Primitive::Constant: return literal(node.type, node.constant);
    case Primitive::Position: return index_value(node.at[0].at(use.at));
    case Primitive::Map: return map_value(writer, use);
    case Primitive::View: return view_value(writer, use, node.name.empty() ? name : node.name);
    case Primitive::Gather: return gather_value(writer, use, node.name.empty() ? name : node.name);
    case Primitive::Reduce: write_reductions(writer, {&use, 1}, Team::Thread); return *writer.code.find(key_of(use));
    default: throw InternalError("the plan left a scan or a scatter where it cannot be written");
  }
}

// A load that needs a name takes `name`, which is that of a view of it.
Expression value_named(KernelWriter& writer, const Use& use, const std::string& name) {
  const Node& node = writer.graph[use.node];
  const std::string key = key_of(use);
  if (const Expression* known = writer.code.find(key)) return *known;
  if (node.is(Primitive::Input) && node.is_number) return {node.name};
  const bool is_loaded = node.is(Primitive::Input) || writer.whole.plan.stored.contains(use.node);
  const bool is_shared =
      writer.whole.uses[use.node] > 1 && !node.is(Primitive::Position) && !is_size_as_float(writer.graph, use.node);
  if (!is_loaded && !is_shared && (node.name.empty() || node.is(Primitive::View)) && !node.is(Primitive::Reduce))
    return computed_value(writer, use, name);
  return writer.code.hoisted(variables_in(use.at), [&] {
    Expression value = is_loaded ? load(writer, use, name) : computed_value(writer, use, name);
    const bool is_short = node.name.empty() && value.text.size() <= kLongestOperand;
    value = kept(writer, node.type, local_name(writer, use.node, noun_for_map(node)), value,
                 is_short ? Inlining::Always : Inlining::IfOnlyCopied);
    writer.code.remember(key, value);
    return value;
  });
}

// The branch's statements, which end by assigning to `name`, or else its one expression.
Statement branch(KernelWriter& writer, std::string header, const std::string& name,
                 const std::function<Expression()>& write, Expression& value) {
  writer.code.open(std::move(header));
  value = write();
  writer.code.add({.text = fmt::format("{} = {};", name, value.text), .value = value});
  Statement block = writer.code.detach();
  value = block.body.back().value;
  return block;
}

}  // namespace

std::string key_of(const Use& use) {
  std::string key = std::to_string(use.node);
  for (const Index& index : use.at) key.append(",").append(index.key());
  return key;
}

Expression kept(KernelWriter& writer, Type type, const std::string& name, const Expression& value, Inlining inlining) {
  if (is_word(value)) return value;
  const std::string local = writer.code.define(value.is_int ? "int" : c_type(type), name, value, inlining);
  return {local, Binding::Primary, value.is_int};
}

std::string local_name(const KernelWriter& writer, NodeId id, std::string_view otherwise) {
  const std::string& name = writer.graph[id].name;
  if (name.empty()) return std::string(otherwise);
  return writer.whole.plan.names.contains(name) ? name + "_value" : name;
}

Expression value_of(KernelWriter& writer, const Use& use) { return value_named(writer, use, ""); }

Expression root_value(KernelWriter& writer, const Root& root) {
  const Use use{root.node, root.at};
  if (const Expression* known = writer.code.find(key_of(use))) return *known;
  const bool is_shared = writer.whole.uses[root.node] > 1 && !writer.whole.plan.stored.contains(root.node);
  return is_shared ? value_of(writer, use) : computed_value(writer, use, "");
}

Expression choose(KernelWriter& writer, Type type, const std::string& wanted, const std::string& condition,
                  const std::function<Expression()>& if_so, const std::function<Expression()>& if_not) {
  Code& code = writer.code;
  const std::string name = code.claim(wanted);
  Expression first;
  Expression second;
  Statement so = branch(writer, fmt::format("if ({})", condition), name, if_so, first);
  Statement otherwise = branch(writer, "else", name, if_not, second);
  if (so.body.size() + otherwise.body.size() == 2 && condition.size() + first.text.size() + second.text.size() < 64) {
    code.release(name);
    return spell(writer.whole, Op::Where, type, Type::Bool, {{condition, Binding::And}, first, second});
  }
  const bool has_default = otherwise.body.size() == 1 && is_word(second);
  code.line(fmt::format("{} {}{};", c_type(type), name, has_default ? " = " + second.text : ""));
  code.add(std::move(so));
  if (!has_default) code.add(std::move(otherwise));
  return {name};
}

}  // namespace kgen::tensor
