#include "extractor/mlir/convert/memref.h"

#include <fmt/core.h>

#include "extractor/mlir/builtins/library.h"
#include "extractor/mlir/refusals.h"

namespace kgen::mlir {
namespace {

// "$[$, $]", with the operands that it takes added to `operands`.
std::string address(Value memref, Values positions, Values& operands) {
  const Ty& type = memref.type;
  positions.resize(type.rank + (type.rows != 0 ? 1 : 0) + (type.columns != 0 ? 1 : 0), memref.builder->index(0));
  operands.push_back(memref);
  operands.insert(operands.end(), positions.begin(), positions.end());
  return "$[" + holes(positions.size()) + "]";
}

std::string atomic_kind(ir::Update update, const Ty& type) {
  const std::string order = type.is_real() ? "numf" : type.is_signed() ? "s" : "u";
  switch (update) {
    case ir::Update::Min: return "min" + order;
    case ir::Update::Max: return "max" + order;
    case ir::Update::And: return "andi";
    case ir::Update::Or: return "ori";
    case ir::Update::Xor: return "xori";
    case ir::Update::Add:
    case ir::Update::Subtract: return type.is_real() ? "addf" : "addi";
    default: return "assign";
  }
}

Value compare_and_swap(Value memref, const Values& positions, Value expected, Value replacement) {
  if (expected.type.is_real() || expected.type.is_vector()) {
    throw Refusal(reason::kMlirUnsupportedBuiltin, "MLIR lowers a compare-and-swap of integers only");
  }
  Values operands;
  const std::string place = address(memref, positions, operands);
  operands.insert(operands.end(), {expected, replacement});
  return memref.builder->emit("memref.generic_atomic_rmw",
                              fmt::format("{0} : {1} {{\n"
                                          "^bb0(%cas-old: {2}):\n"
                                          "  %cas-matches = arith.cmpi eq, %cas-old, $ : {2}\n"
                                          "  %cas-new = arith.select %cas-matches, $, %cas-old : {2}\n"
                                          "  memref.atomic_yield %cas-new : {2}\n"
                                          "}}",
                                          place, memref.type.text(), expected.type.text()),
                              operands, expected.type, Effect::Writes);
}

}  // namespace

Value extent(Value memref, int axis) {
  Builder& builder = *memref.builder;
  const Value size =
      builder.emit("memref.dim", "$, $ : " + memref.type.text(), {memref, builder.index(axis)}, Ty::index());
  if (memref.node->name.empty()) return size;
  return size.suggest(memref.node->name + (memref.type.rank == 1 ? "_len" : fmt::format("_dim{}", axis)));
}

Values positions_in(Value memref, Arguments indices) {
  Values positions;
  for (const Value& index : indices) {
    positions.push_back(position_of(index, extent(memref, static_cast<int>(positions.size()))));
  }
  return positions;
}

Value load(Value memref, Values positions, const Ty& type) {
  Builder& builder = *memref.builder;
  Values operands;
  const std::string place = address(memref, std::move(positions), operands);
  const std::string types = memref.type.text() + (type.is_vector() ? ", " + type.text() : "");
  if (type.columns == 0) {
    return builder.emit(type.is_vector() ? "vector.load" : "memref.load", place + " : " + types, operands, type,
                        Effect::Reads);
  }
  operands.push_back(builder.constant(type.component(), 0));
  return builder.emit("vector.transfer_read", place + ", $ {in_bounds = [true, true]} : " + types, operands, type,
                      Effect::Reads);
}

void store(Value value, Value memref, Values positions) {
  Builder& builder = *memref.builder;
  Values operands = {value};
  const std::string place = "$, " + address(memref, std::move(positions), operands);
  const std::string array = memref.type.text();
  if (!value.type.is_vector()) return builder.emit_store("memref.store", place + " : " + array, operands);
  const std::string vector = value.type.text();
  if (value.type.columns == 0)
    return builder.emit_store("vector.store", place + " : " + array + ", " + vector, operands);
  builder.emit_store("vector.transfer_write", place + " {in_bounds = [true, true]} : " + vector + ", " + array,
                     operands);
}

Value view(Value memref, const Values& positions) {
  const auto fixed = static_cast<int>(positions.size());
  Values operands = {memref};
  operands.insert(operands.end(), positions.begin(), positions.end());
  std::string offsets;
  std::string sizes;
  std::string strides;
  const auto add_axis = [&](std::string_view offset, const std::string& size) {
    const std::string_view comma = offsets.empty() ? "" : ", ";
    offsets.append(comma).append(offset);
    sizes.append(comma).append(size);
    strides.append(comma).append("1");
  };
  for (int axis = 0; axis < memref.type.rank; ++axis) {
    if (axis >= fixed) operands.push_back(extent(memref, axis));
    axis < fixed ? add_axis("$", "1") : add_axis("0", "$");
  }
  for (const int size : {memref.type.rows, memref.type.columns}) {
    if (size != 0) add_axis("0", std::to_string(size));
  }
  Ty type = memref.type;
  type.rank = static_cast<std::int8_t>(type.rank - fixed);
  type.shifted = true;
  return memref.builder->emit(
      "memref.subview",
      fmt::format("$[{}] [{}] [{}] : {} to {}", offsets, sizes, strides, memref.type.text(), type.text()), operands,
      type);
}

Value atomic_update(ir::Update update, Value memref, const Values& positions, Arguments operands, int first_component) {
  if (update == ir::Update::CompareAndSwap) return compare_and_swap(memref, positions, operands[0], operands[1]);
  const Value operand = update == ir::Update::Subtract ? -operands[0] : operands[0];
  const Ty& type = operand.type;
  const std::string kind = atomic_kind(update, type);
  Builder& builder = *memref.builder;
  Values old;
  for (const Value& part : components(operand)) {
    const auto at = static_cast<int>(old.size());
    Values full = positions;
    if (type.columns != 0) full.push_back(builder.index(at / type.columns));
    if (type.rows != 0) full.push_back(builder.index(type.columns != 0 ? at % type.columns : first_component + at));
    Values all = {part};
    const std::string place = address(memref, full, all);
    old.push_back(
        builder.emit("memref.atomic_rmw",
                     fmt::format("{0} $, {1} : ({2}, {3}) -> {2}", kind, place, part.type.text(), memref.type.text()),
                     all, part.type, Effect::Writes));
  }
  return assemble(type, old);
}

Value lower_bound(Value memref, Value begin, Value end, Value value) {
  const Values arguments = {memref, begin, end, value};
  return memref.builder->call("lower_bound", "lower_bound", arguments, [&](Builder& builder) {
    const Value sorted = builder.parameter(memref.type, "sorted");
    Values range = {builder.parameter(begin.type, "begin"), builder.parameter(end.type, "end") - 1.0};
    const Value sought = builder.parameter(value.type, "value");
    builder.while_loop(
        range, [](Values& now) { return compare(Relation::Less, now[0].suggest("low"), now[1].suggest("high")); },
        [&](Values& now) {
          const Value middle = (now[0].suggest("low") + (now[1].suggest("high") - now[0]) / 2.0).suggest("middle");
          const Value is_below =
              compare(Relation::Less, load(sorted, {convert(middle, Ty::index())}, sought.type), sought);
          now = {select(is_below, middle + 1.0, now[0]), select(is_below, now[1], middle)};
        });
    return Values{range[0]};
  })[0];
}

}  // namespace kgen::mlir
