#include "generators/engine/values.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "support/ranges.h"

namespace kgen::gen {
namespace {

// The numbers that people write.
constexpr std::array kRoundNumbers = {0.0, 0.001, 0.01, 0.02, 0.05, 0.1, 0.1,  0.15, 0.2,  0.25, 0.3,  0.4,  0.5,
                                      0.5, 0.6,   0.7,  0.75, 0.8,  0.9, 0.95, 0.99, 1.0,  1.2,  1.25, 1.5,  2.0,
                                      2.0, 2.5,   3.0,  4.0,  5.0,  6.0, 7.5,  9.81, 10.0, 12.0, 15.0, 20.0, 50.0};

}  // namespace

Estimate Values::range_of(const Role& role) const {
  if (role.extent.empty()) return Estimate::between(role.low, role.high);
  const int extent = find_extent(role.extent);
  const bool counts = role.fill == Fill::Count || role.fill == Fill::Offsets;
  Estimate range = Estimate::between(role.low, program_.sizes[extent] - (counts ? 0 : 1));
  range.extent = extent;
  return range;
}

double Values::round_value(double low, double high, bool plain_too) {
  double chosen = std::round((low + high) * 50) / 100;
  int seen = 0;
  for (const double size : kRoundNumbers) {
    if (size > std::max(high, -low)) break;
    if (!plain_too && (size == 0 || size == 1)) continue;
    if (size == 0 && low <= 0 && high >= 0 && random_.chance(weights_.zero)) return 0;
    if (size >= low && size <= high && random_.between(0, seen++) == 0) chosen = size;
    if (size > 0 && -size >= low && -size <= high && random_.between(0, seen++) == 0) chosen = -size;
  }
  return chosen;
}

NodeId Values::round_number(double low, double high) {
  return builder_.literal(low == high ? low : round_value(low, high, false), policy_.real);
}

VariableId Values::declare_uniform(Variable info, bool constant) {
  const Role& role = *info.role;
  Estimate& range = info.initial;
  const bool is_number =
      role.form == Form::Real || (role.form == Form::Integer && role.is_setting() && role.fill == Fill::Spread &&
                                  role.integer == Scalar::Int32 && role.key != "seed" && role.key != "frame");
  constant = constant || (is_number && role.key != "time" && random_.chance(weights_.constant));
  if ((constant || role.fill == Fill::Level) && !range.is_exact()) {
    range = Estimate::exactly(role.form == Form::Real
                                  ? round_value(range.low, range.high, !role.is_setting())
                                  : random_.between(static_cast<int>(range.low), static_cast<int>(range.high)));
  }
  // All threads have the same value, so an index that is added to it stays their own.
  if (role.fill == Fill::Level) range.stride = kMaxAxisLength;
  info.storage = constant ? Storage::Constant : Storage::Parameter;
  info.type = builder_.type_of(role);
  info.fill = role.fill;
  return builder_.declare(std::move(info));
}

VariableId Values::setting(Variable info, bool constant) {
  info.initial = range_of(*info.role);
  return declare_uniform(std::move(info), constant);
}

void Values::add_batch_index(std::vector<NodeId>& indices, VariableId array, bool output) {
  const std::function<bool(NodeId)> is_batch = [&](NodeId index) {
    const Node& node = program_.nodes[index];
    return node.operation ? std::ranges::any_of(program_.operands(index), is_batch) : node.variable == cursor.front();
  };
  // With nothing of its own to read, each batch would do the same.
  const auto is_own_input = [](const Variable& info) {
    return info.rank > 0 && !info.output && info.axes[0] == kBatchExtent;
  };
  const bool is_shared = array == kNone ? !output && std::ranges::any_of(program_.variables, is_own_input) &&
                                              dice_.toss(weights_.shared_by_batch)
                                        : program_.variables[array].axes[0] != kBatchExtent;
  if (std::ranges::any_of(indices, is_batch)) return;
  // One value for all threads becomes one for each batch.
  const bool is_single = indices.size() == 1 && program_.nodes[indices[0]].kind == NodeKind::Literal &&
                         program_.nodes[indices[0]].number == 0 &&
                         (array == kNone || program_.variables[array].rank == 1);
  if (is_shared && (!is_single || array != kNone)) return;
  if (is_single) indices.clear();
  indices.insert(indices.begin(), builder_.read(cursor.front()));
}

VariableId Values::array(Variable info, std::span<const NodeId> indices, std::span<const int> further_extents,
                         bool output) {
  const Role& role = *info.role;
  if (role.fill == Fill::Permutation && role.extent == "i" && program_.rank == 0)
    builder_.refuse("one item has no order");
  if (role.key == "world" && program_.batched) builder_.refuse("the batch is the world");
  for (const NodeId index : indices) {
    const int extent = builder_.estimate(index).extent;
    info.axes[info.rank++] = role.key == "padded" && extent != kBatchExtent ? kNone : extent;
  }
  for (const int extent : further_extents) info.axes[info.rank++] = extent;
  for (int axis = 0; axis < info.rank; ++axis)
    info.shape[axis] = info.axes[axis] == kNone ? 1 : program_.sizes[info.axes[axis]];
  if (role.fill == Fill::Offsets) ++info.shape[info.rank - 1];
  info.storage = Storage::Array;
  info.initial = range_of(role);
  if (role.fill == Fill::Blocks) {
    info.initial = Estimate::between(0, (info.shape[info.rank - 1] - 1) * role.high);
    info.initial.stride = static_cast<int>(role.high);
  }
  info.fill = role.fill;
  info.written = info.output = output;
  if (info.type == Type()) info.type = builder_.type_of(role);
  const bool may_be_half =
      !output && role.form == Form::Real && further_extents.empty() && policy_.jobs == JobKind::Computing;
  if (may_be_half && policy_.allows(trait::kFloat16) && random_.chance(weights_.half_input))
    info.type = Scalar::Float16;
  return builder_.declare(std::move(info));
}

bool Values::is_here(std::span<const NodeId> indices) const {
  return std::ranges::equal(indices, cursor, {}, [&](NodeId index) {
    return program_.nodes[index].kind == NodeKind::Variable ? program_.nodes[index].variable : kNone;
  });
}

bool Values::is_own_array(VariableId array) const {
  const Variable& info = program_.variables[array];
  return !info.read_by_others && std::cmp_equal(info.rank, cursor.size()) && info.type == builder_.type_of(*info.role);
}

std::vector<NodeId> Values::own_indices() {
  return transformed(cursor, [&](VariableId index) { return builder_.read(index); });
}

NodeId Values::load(VariableId array, std::span<const NodeId> indices) {
  program_.variables[array].read_by_others |= !is_here(indices);
  const NodeId element = builder_.element(array, indices);
  const bool half = builder_.type_of(element) == Scalar::Float16 && program_.variables[array].role->form == Form::Real;
  return half ? builder_.construct(policy_.real, std::array{element}) : element;
}

NodeId Values::blank(const Role& role) {
  const Type type = builder_.type_of(role);
  const Scalar scalar = type.scalar();
  if (type.is(TypeKind::Quaternion) || type.is(TypeKind::Transform)) {
    if (scalar != Scalar::Float32) return builder_.refuse("the identity is in float32");
    return builder_.call(type.is(TypeKind::Quaternion) ? "quat_identity" : "transform_identity", {});
  }
  if (!type.is_composite()) return builder_.literal(0, scalar);
  const std::array counts = {0, 1, type.component_count() > 16 ? 1 : type.component_count()};
  std::vector<NodeId> zeros(counts[dice_.weighted(weights_.zero_arguments)]);
  for (NodeId& zero : zeros) zero = builder_.literal(0, scalar);
  return builder_.construct(type, zeros);
}

NodeId Values::member(std::string_view dotted_name) {
  const std::size_t dot = dotted_name.find('.');
  const std::string_view enumeration = dotted_name.substr(0, dot);
  const std::string_view name = dotted_name.substr(dot + 1);
  int earlier = 0;
  for (VariableId variable = 0; variable < std::ssize(program_.variables); ++variable) {
    const Variable& info = program_.variables[variable];
    if (info.enumeration != enumeration) continue;
    if (info.names == name) return builder_.read(variable);
    ++earlier;
  }
  // Without constants it is a local that is never assigned, and polishing writes its number in its place.
  return builder_.read(
      builder_.declare({.storage = policy_.allows(trait::kConstant) ? Storage::Constant : Storage::Local,
                        .type = Scalar::Int32,
                        .names = name,
                        .initial = Estimate::exactly(enumeration.ends_with("Flags") ? 1 << earlier : earlier),
                        .enumeration = enumeration}));
}

NodeId Values::size(int extent, bool constant) {
  if (constant && !policy_.allows(trait::kConstant)) return builder_.literal(program_.sizes[extent], Scalar::Int32);
  const Storage storage = constant ? Storage::Constant : Storage::Size;
  for (VariableId variable = 0; variable < std::ssize(program_.variables); ++variable) {
    const Variable& info = program_.variables[variable];
    if (info.storage == storage && !info.role && info.initial.extent == extent) return builder_.read(variable);
  }
  Estimate size = Estimate::exactly(program_.sizes[extent]);
  size.extent = extent;
  const bool items = extent == kItemExtent && program_.rank == 1;
  const std::string_view names = items ? program_.domain->size_names : extents()[extent].size_names;
  return builder_.read(builder_.declare({.storage = storage, .type = Scalar::Int32, .names = names, .initial = size}));
}

NodeId Values::epsilon() {
  constexpr std::string_view kNames = "eps/epsilon/tolerance";
  const auto known = std::ranges::find(program_.variables, kNames, &Variable::names);
  if (known != program_.variables.end()) return builder_.read(static_cast<int>(known - program_.variables.begin()));
  const double value = random_.pick({1e-4, 1e-5, 1e-6, 1e-6, 1e-8});
  if (!random_.chance(weights_.constant)) return builder_.literal(value, policy_.real);
  return builder_.read(builder_.declare(
      {.storage = Storage::Constant, .type = policy_.real, .names = kNames, .initial = Estimate::exactly(value)}));
}

NodeId Values::threshold(NodeId subject, int side) {
  const Estimate usual = builder_.estimate(subject);
  const Scalar scalar = builder_.type_of(subject).scalar();
  const double width = usual.likely_high() - usual.likely_low();
  const double low = usual.likely_low() + width * (side == 0 ? 0.3 : side < 0 ? 0.15 : 0.6);
  const double high = low + width * (side == 0 ? 0.4 : 0.25);
  if (builder_.failed()) return 0;
  if (!is_float(scalar)) return builder_.literal(std::round(random_.uniform(low, high)), scalar);
  if (width < 0.05) return builder_.refuse("a value varies too little for a threshold");
  const Node& info = program_.nodes[subject];
  const bool is_named = info.kind == NodeKind::Variable || info.kind == NodeKind::Load;
  const Role* measured = is_named ? program_.variables[info.variable].role : nullptr;
  const Noun* about = is_named ? program_.variables[info.variable].about : nullptr;
  if (measured && measured->low >= 0 && low < 0) return builder_.refuse("a threshold is out of its range");
  if (high - low < 0.125 || builder_.in_helper() || random_.chance(weights_.literal)) {
    return builder_.literal(round_value(low, high, true), scalar);
  }
  const Role& role = find_role(side == 0 ? "threshold" : side < 0 ? "lower" : "upper");
  const std::string_view names = !about      ? ""
                                 : side == 0 ? "WHAT_threshold/threshold"
                                 : side < 0  ? "min_WHAT/WHAT_min/lower"
                                             : "max_WHAT/WHAT_max/upper";
  return builder_.read(
      declare_uniform({.role = &role, .names = names, .about = about, .initial = Estimate::between(low, high)}, false));
}

}  // namespace kgen::gen
