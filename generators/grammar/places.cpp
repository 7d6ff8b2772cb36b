#include "generators/grammar/places.h"

#include <algorithm>
#include <array>

#include "support/ranges.h"

namespace kgen::gen {

using namespace trait;

Places::Places(Composer& composer) : Author(composer), naming_rate_(random_.pick({0.0, 0.0, 0.15, 0.3, 0.8})) {}

void Places::open(int axes, bool oversized) {
  program_.batched = axes > 1 && (axes > 3 || oversized || random_.chance(0.7));
  program_.rank = std::max(axes - static_cast<int>(program_.batched), 1);
  program_.sizes[kItemExtent] = axes == 0 ? 1 : axes == 1 ? random_.between(4, 6) : axes == 2 ? 4 : 3;
  program_.sizes[kItemExtent + 1] = axes > 3 ? 2 : 3;
  program_.sizes[kItemExtent + 2] = 2;
  composer_.write_thread_indices(oversized);
  Tuple& own = values_.cursor;
  if (axes == 0) {
    program_.variables[own.front()].names = "_";
    program_.variables[own.front()].block = kNone;  // Out of every expression's sight.
    program_.all_axes = 0;
    own.clear();
    return;
  }
  tuples_.assign(axes > 1 ? 4 : 2, own);
  if (axes > 1) tuples_.insert(tuples_.end(), {{own.front()}, {own.back()}});
  if (axes > 2) tuples_.insert(tuples_.end(), {{own[0], own[1]}, {own.front(), own.back()}});
}

VariableId Places::look_up(bool may_be_missing) {
  const Role& role = find_role(may_be_missing ? random_.pick({"link", "parent"})
                                              : random_.pick({"node", "body", "group", "shape", "dof", "world"}));
  const Scalar scalar = !may_be_missing && random_.chance(0.08) ? Scalar::UInt32 : Scalar::Int32;
  NodeId value = input(role, scalar, to_read());
  if (scalar == Scalar::UInt32 && random_.chance(0.4)) value = builder_.construct(Scalar::Int32, std::array{value});
  if (!may_be_missing && scalar == Scalar::Int32 && random_.chance(0.25)) {
    const std::string_view symbol = random_.chance(0.85) ? "+" : "*";
    value = builder_.binary(symbol, value, any_index());
  }
  return named(value, &role);
}

VariableId Places::reorder(bool may_be_missing) {
  const Tuple& own = values_.cursor;
  const Role& role = find_role(may_be_missing ? "destination" : "order");
  const Indices from = random_.chance(0.6) ? read(own) : read({own.back()});
  return named(permuted(role, from), &role);
}

// An element of a new array, which holds the values of the thread's last index in another order.
NodeId Places::permuted(const Role& role, const Indices& from) {
  const Estimate last = builder_.known(values_.cursor.back());
  const VariableId map = values_.named_array(role, {}, from, {}, false);
  Estimate range = Estimate::between(role.low, program_.sizes[last.extent] - 1);
  range.extent = last.extent;
  range.owner = last.owner;
  builder_.known(map) = program_.variables[map].initial = range;
  return builder_.element(map, from);
}

// One index for the last two of the thread's, or for its only one after an offset.
VariableId Places::flatten() {
  const Tuple& own = values_.cursor;
  const NodeId last = builder_.read(own.back());
  const int extent = builder_.known(own.back()).extent;
  NodeId start = kNone;
  if (own.size() == 1) {
    start = offset_parameter();
  } else if (random_.chance(0.7)) {
    start = perhaps_named(block_start(builder_.read(own[own.size() - 2]), program_.sizes[extent]), find_role("block"));
  } else {
    start = builder_.binary("*", builder_.read(own[own.size() - 2]), values_.size(extent));
  }
  return named(builder_.binary("+", start, last), nullptr, "index/idx/flat/k");
}

void Places::adopt(VariableId index) {
  program_.variables[index].pending = true;
  const unsigned owner = builder_.known(index).owner;
  Tuple tuple;
  for (const VariableId own : values_.cursor) {
    if (owner != 0 && (builder_.known(own).owner & owner) == 0) tuple.push_back(own);
  }
  if (owner == 0 && values_.cursor.size() > 1 && random_.chance(0.5)) tuple = {values_.cursor[0]};
  tuple.push_back(index);
  tuples_.insert(tuples_.end(), owner == 0 ? 2 : 3, tuple);
}

Places::Indices Places::read(const Tuple& tuple) {
  return transformed(tuple, [&](VariableId index) { return values_.read(index); });
}

const Places::Tuple* Places::choose(bool owned) {
  std::vector<double> weights;
  for (const Tuple& tuple : tuples_) {
    unsigned owner = 0;
    for (const VariableId index : tuple) owner |= builder_.known(index).owner;
    weights.push_back(owned && owner != program_.all_axes ? 0 : program_.variables[tuple.back()].pending ? 6 : 1);
  }
  return tuples_.empty() ? nullptr : &tuples_[random_.weighted(weights)];
}

NodeId Places::any_index() {
  const Tuple* tuple = choose(false);
  const bool is_fixed = tuple == nullptr || random_.chance(0.2);
  const NodeId index = is_fixed ? fixed_index() : values_.read(random_.pick(*tuple));
  if (is_fixed) return random_.chance(0.1) ? looked_up(index) : index;
  constexpr std::array kWeights = {9.0, 1.5, 1.5, 1.0, 0.8, 5.0};
  switch (random_.weighted(kWeights)) {
    case 0: return index;
    case 1: return builder_.binary("+", index, integer(1));
    case 2: return builder_.binary("+", any_index(), index);
    case 3: return builder_.binary("+", builder_.binary("*", index, integer(3)), integer(random_.between(0, 2)));
    case 4: return builder_.binary("-", random_.chance(0.5) ? index : input(find_role("used"), {index}), integer(1));
    default: return looked_up(index);
  }
}

// The same in every thread.
NodeId Places::fixed_index() {
  if (random_.chance(0.7)) return integer(random_.pick({0, 0, 0, 0, 0, 1, 1, 2}));
  const Role& role = find_role("position_in");
  return values_.read(random_.chance(0.5) ? values_.input(role, false, {}) : values_.named_setting(role, {}, false));
}

NodeId Places::looked_up(NodeId index) { return input(find_role(random_.pick({"node", "body", "world"})), {index}); }

Places::Indices Places::to_read() {
  const Tuple* tuple = random_.chance(0.72) ? choose(false) : nullptr;
  Indices indices = tuple != nullptr ? read(*tuple) : Indices{any_index()};
  const bool has_axes = policy_.allows(kNdArray);
  if (counter_ != kNone && (program_.variables[counter_].pending || random_.chance(0.75))) {
    const NodeId counter = values_.read(counter_);
    if (has_axes && indices.size() < 3 && random_.chance(0.5)) {
      indices.insert(random_.chance(0.8) ? indices.end() : indices.end() - 1, counter);
    } else {
      indices.back() = random_.chance(0.6) ? counter : builder_.binary("+", indices.back(), counter);
    }
  } else if (has_axes && indices.size() < 3 && random_.chance(tuple != nullptr ? 0.03 : 0.12)) {
    const NodeId other = any_index();
    if (std::ranges::none_of(indices, [&](NodeId index) { return program_.same(index, other); }))
      indices.insert(random_.chance(0.7) ? indices.end() : indices.begin(), other);
  }
  return indices;
}

Places::Indices Places::to_write() {
  if (counter_ != kNone) {
    const Row row = row_to_write(static_cast<int>(builder_.known(counter_).high) + 1);
    return within(row, values_.read(counter_));
  }
  if (tuples_.empty()) return to_read();
  if (random_.chance(0.05)) {
    const Row row = row_to_write(4);
    return within(row, random_.chance(0.6) ? integer(random_.between(0, 2))
                                           : values_.read(values_.input(find_role("position_in"), false, {})));
  }
  const Tuple& tuple = *choose(true);
  Indices indices = read(tuple);
  if (tuple == values_.cursor && random_.chance(0.07)) indices.back() = permuted(find_role("order"), indices);
  if (random_.chance(0.04)) indices.back() = builder_.binary("+", offset_parameter(), indices.back());
  return indices;
}

Places::Row Places::row_to_write(int length) {
  if (tuples_.empty()) return {{}, Row::Form::LastAxis};
  Indices start = read(*choose(true));
  if (policy_.allows(kNdArray) && start.size() < 4 && random_.chance(0.6))
    return {start, random_.chance(0.8) ? Row::Form::LastAxis : Row::Form::FirstAxis};
  NodeId& last = start.back();
  last = random_.chance(0.4)   ? perhaps_named(block_start(last, length), find_role("block"))
         : random_.chance(0.5) ? builder_.binary("*", last, integer(length))
                               : builder_.binary("*", integer(length), last);
  return {start, Row::Form::Run};
}

Places::Indices Places::within(const Row& row, NodeId position) {
  Indices indices = row.start;
  if (row.form == Row::Form::Run) {
    indices.back() = builder_.binary("+", indices.back(), position);
  } else {
    indices.insert(row.form == Row::Form::LastAxis ? indices.end() : indices.begin(), position);
  }
  return indices;
}

// It has one value, so that the analysis knows it to be the same in every thread.
NodeId Places::offset_parameter() {
  return builder_.read(builder_.declare({.storage = Storage::Parameter,
                                         .type = Scalar::Int32,
                                         .names = "offset/start/first/base",
                                         .initial = Estimate::exactly(random_.between(1, 3))}));
}

// Where the run of `length` elements starts that belongs to the index.
NodeId Places::block_start(NodeId index, int length) {
  const Estimate known = builder_.estimate(index);
  const VariableId starts = declare(find_role("block"), {index}, false);
  Variable& info = program_.variables[starts];
  info.shape[0] = std::max(info.shape[0], static_cast<int>(known.high) + 1);
  if (info.axes[0] == kNone) info.axes[0] = kItemExtent;  // Or it might grow, and the runs would overlap.
  info.initial = Estimate::between(0, (info.shape[0] - 1) * length);
  info.initial.owner = known.owner;
  info.initial.stride = length;
  builder_.known(starts) = info.initial;
  return builder_.element(starts, std::array{index});
}

VariableId Places::declare(const Role& role, const Indices& indices, bool output) {
  const VariableId array = values_.named_array(role, {}, indices, {}, output);
  for (std::size_t axis = 0; axis < indices.size(); ++axis) {
    if (program_.nodes[indices[axis]].kind != NodeKind::Variable) program_.variables[array].axes[axis] = kNone;
  }
  return array;
}

NodeId Places::input(const Role& role, const Type& type, const Indices& indices) {
  if (builder_.failed()) return 0;
  const auto is_alike = [&](const Variable& array) {
    return array.role == &role && array.type == type && array.rank == std::ssize(indices) && !array.written;
  };
  const auto earlier = std::ranges::find_if(program_.variables, is_alike);
  if (earlier != program_.variables.end() && random_.chance(0.3))
    return builder_.element(static_cast<int>(earlier - program_.variables.begin()), indices);
  const VariableId array = declare(role, indices, false);
  program_.variables[array].type = type;
  return builder_.element(array, indices);
}

NodeId Places::output(const Role& role, const Indices& indices) {
  return builder_.failed() ? 0 : builder_.element(declare(role, indices, true), indices);
}

NodeId Places::perhaps_named(NodeId value, const Role& role) {
  return random_.chance(naming_rate_) ? builder_.read(named(value, &role)) : value;
}

VariableId Places::named(NodeId value, const Role* role, std::string_view names) {
  const Node& info = program_.nodes[value];
  const VariableId source = info.kind == NodeKind::Load ? info.variable : kNone;
  const VariableId local = builder_.declare({.type = info.type, .role = role, .names = names, .source = source});
  builder_.assign(builder_.read(local), value);
  return local;
}

}  // namespace kgen::gen
