#include "generators/tiles/tile_writer.h"

#include <algorithm>

namespace kgen::gen {
namespace {

const Domain& domain_of(TileWriter::Tiling layout) {
  static const std::array<Domain, 3> kDomains = {{{.noun = "block"}, {.noun = "row"}, {.noun = "tile"}}};
  return kDomains[static_cast<int>(layout)];
}

}  // namespace

TileWriter::TileWriter(Composer& composer) : Author(composer) {
  if (composer.policy.allows(trait::kNdArray)) layout_ = random_.chance(0.6) ? Tiling::Rows : Tiling::Patches;
  tuples_ = random_.chance(0.3);
  if (layout_ == Tiling::Patches) {
    sides_ = {random_.pick({2, 4, 4}), random_.pick({4, 4, 8})};
    program_.dim = {2, random_.between(1, 2)};
  } else {
    sides_ = {random_.pick({4, 6, 8, 8, 8, 12, 16, 16, 32, 64})};
    program_.dim = {sides_[0] < 12 ? random_.between(2, 3) : 2};
  }
  program_.domain = &domain_of(layout_);
  program_.rank = 1;
  program_.batched = false;
  side_constants_.assign(sides_.size(), kNone);
  std::vector<NodeId> targets;
  for (std::size_t axis = 0; axis < sides_.size(); ++axis) {
    const std::string_view names = layout_ == Tiling::Patches ? (axis == 0 ? "i" : "j")
                                   : layout_ == Tiling::Rows  ? "row/i"
                                                              : "i/block/block_id";
    indices_.push_back(builder_.declare({.type = Scalar::Int32, .names = names}));
    targets.push_back(builder_.read(indices_.back()));
  }
  const NodeId target = targets.size() == 1 ? targets[0] : program_.add({.kind = NodeKind::Tuple}, targets);
  const NodeId block_id = program_.add({.kind = NodeKind::ThreadId, .type = Scalar::Int32});
  builder_.append({.kind = StatementKind::Assign, .target = target, .value = block_id});
  builder_.start_paragraph();
}

NodeId TileWriter::call(std::string_view pattern, const Type& type, std::initializer_list<NodeId> operands) {
  return program_.add({.kind = NodeKind::Pattern, .type = type, .pattern = pattern}, operands);
}

NodeId TileWriter::side(int axis) {
  if (!policy_.allows(trait::kConstant)) return builder_.literal(sides_[axis], Scalar::Int32);
  if (side_constants_[axis] == kNone) {
    const std::string_view names = layout_ == Tiling::Patches ? (axis == 0 ? "tile_m" : "tile_n")
                                   : layout_ == Tiling::Rows  ? "row_len/tile_width/num_cols/tile_size"
                                                              : "tile_size/tile/chunk_size/block_size";
    side_constants_[axis] = builder_.declare({.storage = Storage::Constant,
                                              .type = Scalar::Int32,
                                              .names = names,
                                              .initial = Estimate::exactly(sides_[axis])});
  }
  return builder_.read(side_constants_[axis]);
}

NodeId TileWriter::shape(bool as_tuple) {
  if (layout_ == Tiling::Patches) return call("({}, {})", Type(), {side(0), side(1)});
  return tuples_ || as_tuple ? call("({},)", Type(), {side(0)}) : side(0);
}

NodeId TileWriter::storage() {
  return text(
      random_.pick({"", "", "", "", R"(, storage="shared")", R"(, storage="shared")", R"(, storage="register")"}));
}

NodeId TileWriter::start(int axis) { return call("{} * {}", Scalar::Int32, {index(axis), side(axis)}); }

NodeId TileWriter::offset() {
  if (layout_ == Tiling::Rows) return text("");
  if (layout_ == Tiling::Patches) return call(", offset=({}, {})", Type(), {start(0), start(1)});
  return call(tuples_ ? ", offset=({},)" : ", offset={}", Type(), {start(0)});
}

NodeId TileWriter::own_part(VariableId array) {
  const NodeId whole = builder_.read(array);
  return layout_ == Tiling::Rows ? call("{}[{}]", Type(), {whole, index(0)}) : whole;
}

std::vector<int> TileWriter::whole_shape() const {
  if (layout_ == Tiling::Chunks) return {program_.dim[0] * sides_[0]};
  if (layout_ == Tiling::Rows) return {program_.dim[0], sides_[0]};
  return {program_.dim[0] * sides_[0], program_.dim[1] * sides_[1]};
}

VariableId TileWriter::define(std::string_view names, NodeId value, const Estimate& estimate) {
  const Type type = builder_.type_of(value);
  const VariableId tile = builder_.declare({.type = type, .names = names});
  builder_.append({.kind = StatementKind::Assign, .target = builder_.read(tile), .value = value});
  builder_.known(tile) = is_integer(type.scalar()) ? fitted(estimate, type.scalar()) : estimate;
  const Estimate& known = builder_.known(tile);
  if (!known.is_set() || (is_float(type.scalar()) && known.size() > (known.low >= 0 ? 200 : 15))) {
    builder_.refuse("a tile is usually too large");
  }
  return tile;
}

void TileWriter::effect(NodeId call) { builder_.append({.kind = StatementKind::Effect, .value = call}); }

VariableId TileWriter::array(const Role& role, const Type& type, const std::vector<int>& shape, Fill fill) {
  Variable info = {.storage = Storage::Array,
                   .type = type,
                   .role = &role,
                   .initial = Estimate::between(role.low, role.high),
                   .fill = fill,
                   .rank = static_cast<int>(shape.size()),
                   .axes = {kNone, kNone, kNone, kNone}};
  std::ranges::copy(shape, info.shape.begin());
  return builder_.declare(std::move(info));
}

VariableId TileWriter::output(VariableId tile, const std::vector<int>& shape, std::string_view names) {
  const Type type = program_.variables[tile].type;
  const VariableId result = array(find_role("scalar"), type, shape, Fill::Level);
  Variable& info = program_.variables[result];
  info.names = names;
  info.initial = Estimate::exactly(0);
  info.output = info.written = true;
  return result;
}

VariableId TileWriter::load(const Role& role, const Type& type, Fill fill, bool shared) {
  const VariableId source = array(role, type, whole_shape(), fill);
  const NodeId value = call("wp.tile_load({}, shape={}{}{})", type,
                            {own_part(source), shape(), offset(), shared ? text(R"(, storage="shared")") : storage()});
  const VariableId tile = builder_.declare({.type = type, .source = source, .tile = true});
  builder_.append({.kind = StatementKind::Assign, .target = builder_.read(tile), .value = value});
  builder_.known(tile) = program_.variables[source].initial;
  return tile;
}

VariableId TileWriter::load_shared_by_all(const Role& role, const Type& type) {
  const VariableId source = array(role, type, sides_, Fill::Spread);
  const NodeId value = call("wp.tile_load({}, shape={}{})", type, {builder_.read(source), shape(), storage()});
  return define(role.names, value, Estimate::between(role.low, role.high));
}

VariableId TileWriter::load_sum_of_slices(const Role& role, const Type& type) {
  const int extent = find_extent("channel");
  std::vector<int> stack_shape = whole_shape();
  stack_shape.insert(stack_shape.begin(), program_.sizes[extent]);
  const VariableId source = array(role, type, stack_shape, Fill::Spread);
  program_.variables[source].axes[0] = extent;
  const NodeId dtype = program_.add({.kind = NodeKind::TypeName, .type = type});
  const VariableId total =
      define("acc/total/summed", call("wp.tile_zeros(shape={}, dtype={}{})", type, {shape(), dtype, storage()}),
             repeated_sum(Estimate::between(role.low, role.high), program_.sizes[extent]));
  const VariableId slice = builder_.declare({.type = Scalar::Int32, .names = "k/c"});
  const NodeId range = program_.add({.kind = NodeKind::Tuple}, std::array{values_.size(extent)});
  builder_.append({.kind = StatementKind::For, .target = builder_.read(slice), .value = range});
  const NodeId part = layout_ == Tiling::Rows
                          ? call("{}[{}, {}]", Type(), {builder_.read(source), builder_.read(slice), index(0)})
                          : call("{}[{}]", Type(), {builder_.read(source), builder_.read(slice)});
  const NodeId addend = call("wp.tile_load({}, shape={}{})", type, {part, shape(), offset()});
  const NodeId target = builder_.read(total);
  builder_.body().push_back(
      {.kind = StatementKind::Assign, .depth = 1, .target = target, .value = builder_.binary("+", target, addend)});
  return total;
}

void TileWriter::store(VariableId tile, std::string_view names) {
  const VariableId target = output(tile, whole_shape(), names);
  effect(call("wp.tile_store({}, {}{})", Type(), {own_part(target), builder_.read(tile), offset()}));
}

void TileWriter::store_one_a_block(VariableId tile, std::string_view names) {
  const NodeId target = builder_.read(output(tile, program_.dim, names));
  if (layout_ == Tiling::Patches) {
    effect(call("wp.tile_store({}[{}], {}, offset={})", Type(), {target, index(0), builder_.read(tile), index(1)}));
  } else {
    effect(call(tuples_ ? "wp.tile_store({}, {}, offset=({},))" : "wp.tile_store({}, {}, offset={})", Type(),
                {target, builder_.read(tile), index(0)}));
  }
}

void TileWriter::store_axis(VariableId tile, int kept_axis, std::string_view names) {
  const int other = 1 - kept_axis;
  const NodeId target = builder_.read(output(tile, {program_.dim[other], whole_shape()[kept_axis]}, names));
  effect(call("wp.tile_store({}[{}], {}, offset={})", Type(),
              {target, index(other), builder_.read(tile), start(kept_axis)}));
}

void TileWriter::add_atomically(VariableId tile, int count, std::string_view names) {
  const NodeId target = builder_.read(output(tile, count == 1 ? std::vector{1} : sides_, names));
  effect(call("wp.tile_atomic_add({}, {})", Type(), {target, builder_.read(tile)}));
}

}  // namespace kgen::gen
