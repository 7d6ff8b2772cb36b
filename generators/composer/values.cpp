#include "generators/composer/values.h"

#include <algorithm>

#include "support/ranges.h"

namespace kgen::gen {
namespace {

// The numbers that people write.
constexpr std::array kRoundNumbers = {0.0, 0.001, 0.01, 0.02, 0.05, 0.1, 0.1,  0.15, 0.2,  0.25, 0.3,  0.4,  0.5,
                                      0.5, 0.6,   0.7,  0.75, 0.8,  0.9, 0.95, 0.99, 1.0,  1.2,  1.25, 1.5,  2.0,
                                      2.0, 2.5,   3.0,  4.0,  5.0,  6.0, 7.5,  9.81, 10.0, 12.0, 15.0, 20.0, 50.0};

}  // namespace

bool Values::is_taken(VariableId variable, Taken taken) const {
  const VariableId source = program_.variables[variable].source;
  return std::ranges::any_of(taken, [&](VariableId other) {
    return other != kNone && (other == variable || other == source || program_.variables[other].source == variable);
  });
}

bool Values::fits(VariableId variable, const Role& hole) const {
  const Variable& info = program_.variables[variable];
  return info.storage == Storage::Local && info.role && (info.role == &hole || general_role(*info.role) == &hole) &&
         builder_.is_visible(variable);
}

VariableId Values::pending(const Role& hole, Taken taken) const {
  for (VariableId variable = static_cast<int>(program_.variables.size()) - 1; variable >= 0; --variable) {
    if (program_.variables[variable].pending && fits(variable, hole) && !is_taken(variable, taken)) return variable;
  }
  return kNone;
}

VariableId Values::latest(const Role& role, Taken taken) const {
  for (VariableId variable = static_cast<int>(program_.variables.size()) - 1; variable >= 0; --variable) {
    const Variable& info = program_.variables[variable];
    if (info.role != &role || info.storage == Storage::Array || !builder_.is_visible(variable)) continue;
    if (!is_taken(variable, taken)) return variable;
  }
  return kNone;
}

VariableId Values::any_local(const Role& hole, Taken taken) {
  VariableId chosen = kNone;
  int seen = 0;
  for (VariableId variable = 0; variable < std::ssize(program_.variables); ++variable) {
    if (fits(variable, hole) && !is_taken(variable, taken) && random_.between(0, seen++) == 0) chosen = variable;
  }
  return chosen;
}

const Role& Values::concrete(const Role& hole, Taken taken) {
  const Role* chosen = &hole;
  if (general_role(hole) != chosen) return *chosen;
  int seen = 0;
  for (const Role* role : program_.domain->typical) {
    const auto has_role = [&](VariableId other) { return other != kNone && program_.variables[other].role == role; };
    if (role->form != hole.form || (role->key == "color" && policy_.width != 3)) continue;
    if (!is_abstract(*role) && std::ranges::any_of(taken, has_role)) continue;
    if (random_.between(0, seen++) == 0) chosen = role;
  }
  return *chosen;
}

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
    if (size == 0 && low <= 0 && high >= 0 && random_.chance(0.5)) return 0;
    if (size >= low && size <= high && random_.between(0, seen++) == 0) chosen = size;
    if (size > 0 && -size >= low && -size <= high && random_.between(0, seen++) == 0) chosen = -size;
  }
  return chosen;
}

NodeId Values::round_number(double low, double high) {
  return builder_.literal(low == high ? low : round_value(low, high, false), policy_.real);
}

VariableId Values::declare_uniform(const Role& role, Estimate range, bool constant) {
  const Type type = builder_.type_of(role);
  constant = constant || (role.form == Form::Real && random_.chance(policy_.constant_rate));
  if (constant && !range.is_exact()) {
    range = Estimate::exactly(role.form == Form::Real
                                  ? round_value(range.low, range.high, !role.is_setting() || role.low == role.high)
                                  : random_.between(static_cast<int>(range.low), static_cast<int>(range.high)));
  }
  return builder_.declare({.storage = constant ? Storage::Constant : Storage::Parameter,
                           .type = type,
                           .role = &role,
                           .initial = range,
                           .fill = role.fill});
}

VariableId Values::input(const Role& hole, bool constant, Taken taken) {
  const Role& role = concrete(hole, taken);
  if (constant) return declare_uniform(role, range_of(role), true);
  // A kernel has one time step, but each formula has a rate or a limit of its own.
  const bool own = is_abstract(role) || role.key == "rate" || role.key == "fraction" || role.key == "limit";
  const bool shared = !own || random_.chance(std::min(0.6, 0.015 * static_cast<double>(program_.variables.size())));
  VariableId found = shared ? latest(role, taken) : kNone;
  if (shared && found == kNone) found = own_array(role, taken);
  if (found != kNone) return found;
  const double uniform_rate = policy_.literal_rate == 0 && role.form == Form::Real ? 0.2 : 0;
  if (role.is_setting() || random_.chance(role.uniform_rate > 0 ? role.uniform_rate + uniform_rate : 0)) {
    return declare_uniform(role, range_of(role), false);
  }
  return declare_array(role, own_axes(), static_cast<int>(cursor.size()), false);
}

Values::Axes Values::own_axes() const {
  Axes axes = {};
  for (std::size_t axis = 0; axis < cursor.size(); ++axis)
    axes[axis] = static_cast<int>(axis) + (program_.batched ? 0 : 1);
  return axes;
}

Values::Axes Values::axes_of(std::span<const NodeId> indices) {
  Axes axes = {};
  for (std::size_t axis = 0; axis < indices.size(); ++axis) axes[axis] = builder_.estimate(indices[axis]).extent;
  return axes;
}

VariableId Values::find_array(const Role& role, const Axes& axes, int rank, Taken taken) const {
  for (VariableId variable = 0; variable < std::ssize(program_.variables); ++variable) {
    const Variable& info = program_.variables[variable];
    if (info.role == &role && info.rank == rank && info.axes == axes && !info.written && !is_taken(variable, taken)) {
      return variable;
    }
  }
  return kNone;
}

VariableId Values::own_array(const Role& role, Taken taken) const {
  return find_array(role, own_axes(), static_cast<int>(cursor.size()), taken);
}

VariableId Values::declare_array(const Role& role, const Axes& axes, int rank, bool output) {
  Variable array = {.storage = Storage::Array,
                    .type = builder_.type_of(role),
                    .role = &role,
                    .initial = range_of(role),
                    .fill = role.fill,
                    .rank = rank,
                    .axes = axes,
                    .written = output,
                    .output = output};
  for (int axis = 0; axis < rank; ++axis) array.shape[axis] = axes[axis] == kNone ? 1 : program_.sizes[axes[axis]];
  if (role.fill == Fill::Offsets) ++array.shape[rank - 1];
  if (!output && role.form == Form::Real && policy_.allows(trait::kFloat16) && random_.chance(0.7)) {
    array.type = Scalar::Float16;
  }
  return builder_.declare(std::move(array));
}

VariableId Values::input_array(const Role& hole, std::span<const NodeId> indices, Taken taken) {
  Axes axes = axes_of(indices);
  // A table with an axis of its own holds no quantity of the domain.
  const bool table = std::ranges::any_of(std::span(axes).first(indices.size()), [](int axis) {
    return axis == kNone || (axis >= kLaunchExtents && extents()[axis].noun.empty());
  });
  const Role& role = table && hole.key == "scalar" ? find_role("datum") : concrete(hole, taken);
  const int rank = static_cast<int>(indices.size());
  if (role.key == "padded") std::fill_n(axes.begin(), rank, kNone);
  const bool shared = !is_abstract(role) && !contains(axes, kNone);
  const VariableId found = shared ? find_array(role, axes, rank, taken) : kNone;
  return found != kNone ? found : declare_array(role, axes, rank, false);
}

VariableId Values::named_array(const Role& role, std::string_view names, std::span<const NodeId> indices,
                               std::span<const int> further_extents, bool output) {
  Axes axes = axes_of(indices);
  std::ranges::copy(further_extents, axes.begin() + std::ssize(indices));
  const VariableId array = declare_array(role, axes, static_cast<int>(indices.size() + further_extents.size()), output);
  program_.variables[array].names = names;
  return array;
}

VariableId Values::named_setting(const Role& role, std::string_view names, bool constant) {
  const VariableId setting = declare_uniform(role, range_of(role), constant);
  program_.variables[setting].names = names;
  return setting;
}

VariableId Values::input_of_type(const Type& type, const Role& role, bool per_thread) {
  // Only a plain number can be a constant.
  per_thread |= type != builder_.type_of(role) && policy_.constant_rate > 0;
  const VariableId input = per_thread ? declare_array(role, own_axes(), static_cast<int>(cursor.size()), false)
                                      : declare_uniform(role, range_of(role), false);
  if (type != builder_.type_of(role)) program_.variables[input].type = type;
  return input;
}

std::vector<NodeId> Values::own_indices() {
  return transformed(cursor, [&](VariableId index) { return builder_.read(index); });
}

NodeId Values::load(VariableId array, std::span<const NodeId> indices) {
  const NodeId element = builder_.element(array, indices);
  const bool half = builder_.type_of(element) == Scalar::Float16;
  return half ? builder_.construct(policy_.real, std::array{element}) : element;
}

NodeId Values::read(VariableId variable) {
  Variable& info = program_.variables[variable];
  info.pending = false;
  return info.storage == Storage::Array ? load(variable, own_indices()) : builder_.read(variable);
}

VariableId Values::load_into_local(VariableId array) {
  const NodeId value = read(array);
  const VariableId local =
      builder_.declare({.type = builder_.type_of(value), .role = program_.variables[array].role, .source = array});
  builder_.assign(builder_.read(local), value);
  return local;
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
  if (!random_.chance(policy_.constant_rate)) return builder_.literal(value, policy_.real);
  return builder_.read(builder_.declare(
      {.storage = Storage::Constant, .type = policy_.real, .names = kNames, .initial = Estimate::exactly(value)}));
}

NodeId Values::threshold(NodeId subject, int side) {
  const Estimate usual = builder_.estimate(subject);
  const Scalar scalar = builder_.type_of(subject).scalar();
  const double width = usual.likely_high() - usual.likely_low();
  const double low = usual.likely_low() + width * (side == 0 ? 0.3 : side < 0 ? 0.15 : 0.6);
  const double high = low + width * (side == 0 ? 0.4 : 0.25);
  if (!is_float(scalar)) return builder_.literal(std::round(random_.uniform(low, high)), scalar);
  if (width < 0.05) return builder_.refuse("a value varies too little for a threshold");
  if (high - low < 0.125 || builder_.in_helper() || random_.chance(1.3 * policy_.literal_rate)) {
    return builder_.literal(round_value(low, high, true), scalar);
  }
  const Role& role = find_role(side == 0 ? "threshold" : side < 0 ? "lower" : "upper");
  const VariableId bound = declare_uniform(role, Estimate::between(low, high), false);
  const Node& info = program_.nodes[subject];
  if (info.kind == NodeKind::Variable || info.kind == NodeKind::Load) program_.variables[bound].bounds = info.variable;
  return builder_.read(bound);
}

}  // namespace kgen::gen
