// How a root's values reach memory.
#include <fmt/core.h>

#include "tensor/print/writer.h"

namespace kgen::tensor {
namespace {

Expression operand_value(KernelWriter& writer, const Root& root, std::size_t which) {
  const NodeId operand = writer.graph[root.node].operands[which];
  return value_of(writer, {operand, broadcast_position(writer.graph[operand].shape, root.at)});
}

// CUDA has no atomic sum of signed 64-bit integers, but the unsigned one gives the same bits.
void write_atomic_add(KernelWriter& writer, NodeId buffer, const Index& offset, const std::string& value) {
  const std::string& name = writer.whole.plan.buffers.at(buffer);
  std::string address = offset == 0 ? name : fmt::format("&{}[{}]", name, c_text(offset));
  if (writer.graph[buffer].type == Type::Int64) {
    address = fmt::format(fmt::runtime(writer.whole.style.c_casts ? "({}){}" : "reinterpret_cast<{}>({})"),
                          "unsigned long long*", address);
  }
  writer.whole.features.insert("atomics");
  writer.code.line(fmt::format("atomicAdd({}, {});", address, value));
}

void add_to_total(KernelWriter& writer, NodeId id, const Expression& value) {
  const Node& node = writer.graph[id];
  const std::string share =
      value.operand(Binding::Product) + " / " + c_operand(product_of(writer.graph[node.operands[0]].shape));
  write_atomic_add(writer, id, 0, node.op == Op::Mean ? share : value.text);
}

void write_store(KernelWriter& writer, NodeId buffer, const Index& offset, const Expression& value) {
  const bool is_half = writer.whole.storage_type(buffer) == Type::Float16;
  writer.code.line(fmt::format("{}[{}] = {};", writer.whole.plan.buffers.at(buffer), c_text(offset),
                               is_half ? "__float2half(" + value.text + ")" : value.text));
}

void write_scatter(KernelWriter& writer, const Root& root) {
  const Node& node = writer.graph[root.node];
  const bool has_mask = node.operands.size() > 2;
  if (has_mask) writer.code.open(fmt::format("if ({})", operand_value(writer, root, 2).text));
  const Expression place = operand_value(writer, root, 1);
  Indices at = substituted(node.at, root.at);
  at[node.axes[0]] = writer.code.bind("slot", place.is_int ? place.text : writer.whole.cast("int", place));
  const Index offset = writer.code.shortest(offset_of(at, node.shape));
  const Expression value = operand_value(writer, root, 0);
  if (node.op == Op::Add) {
    write_atomic_add(writer, root.node, offset, value.text);
  } else {
    write_store(writer, root.node, offset, value);
  }
  if (has_mask) writer.code.close();
}

}  // namespace

// A thread that has many terms sums them first.
void declare_totals(KernelWriter& writer) {
  const Kernel& kernel = writer.kernel;
  for (const Root& root : kernel.roots) {
    const bool has_one_term =
        (kernel.team == Team::Warp || kernel.team == Team::Block) && root.variables.size() == kernel.outer.size();
    if (root.sink != Sink::Total || has_one_term || !writer.whole.style.policy.fuses) continue;
    const Type type = writer.graph[root.node].type;
    writer.totals[root.node] = writer.code.claim("partial");
    writer.code.line(fmt::format("{} {} = {};", c_type(type), writer.totals[root.node], literal(type, 0).text));
  }
}

void write_root(KernelWriter& writer, const Root& root) {
  writer.computed.insert(root.node);
  if (root.sink == Sink::Scatter) return write_scatter(writer, root);
  if (root.sink == Sink::Store) {
    const Expression value = root_value(writer, root);
    return write_store(writer, root.node, writer.code.shortest(offset_of(root.at, writer.graph[root.node].shape)),
                       value);
  }
  const Expression term = operand_value(writer, root, 0);
  if (!writer.totals.contains(root.node)) return add_to_total(writer, root.node, term);
  writer.code.line(fmt::format("{} += {};", writer.totals[root.node], term.text));
}

void flush_totals(KernelWriter& writer) {
  const Team team = writer.kernel.team == Team::Warp    ? Team::Warp
                    : writer.kernel.team == Team::Block ? Team::Block
                                                        : writer.whole.style.policy.row_team;
  for (const auto& [id, total] : writer.totals) {
    writer.code.line(
        fmt::format("{} = {};", total, reduced_by_team(writer, team, Op::Add, writer.graph[id].type, total)));
    const bool has_lanes = team == Team::Warp && writer.kernel.team != Team::Warp;
    writer.code.open(fmt::format("if ({} == 0)", has_lanes ? "threadIdx.x % 32" : writer.rank));
    add_to_total(writer, id, {total});
    writer.code.close();
  }
}

}  // namespace kgen::tensor
