// Calls of helpers, constructors and builtins.

#include <fmt/core.h>

#include <algorithm>

#include "extractor/mlir/builtins/library.h"
#include "extractor/mlir/convert/converter.h"
#include "extractor/mlir/convert/memref.h"
#include "extractor/mlir/refusals.h"

namespace kgen::mlir {
namespace {

constexpr Ty kInt{Scalar::Int32};

// Quaternions and transforms are plain vectors in MLIR, so the overloads that differ get names of their own.
std::string_view recipe_name(const ir::Call& call) {
  const auto all_are = [&](TypeKind kind) {
    return std::ranges::all_of(call.arguments, [&](const ir::Variable* argument) { return argument->type.is(kind); });
  };
  if (call.native_name == "mul" && all_are(TypeKind::Quaternion)) return "quat_multiply";
  if (call.native_name == "mul" && all_are(TypeKind::Transform)) return "transform_multiply";
  if (call.native_name == "dot" && all_are(TypeKind::Quaternion)) return "quat_dot";
  if (call.native_name == "normalize" && all_are(TypeKind::Quaternion)) return "quat_normalize";
  return call.native_name;
}

bool is_conversion(const ir::Call& call) {
  const std::string_view name = call.native_name;
  return call.results.size() == 1 && call.results[0]->type.is(TypeKind::Scalar) &&
         (name == "int" || name == "float" || name == scalar_name(call.results[0]->type.scalar()));
}

Value construct(Builder& builder, const Ty& type, const Values& parts) {
  if (parts.empty()) return builder.constant(type, 0);
  if (parts.size() == 1) return broadcast(convert(parts[0], type), type);
  if (parts.size() == 2 && parts[1].type.is_vector()) return concatenate(parts[0], parts[1]);
  Values all;
  for (const Value& part : parts) {
    for (const Value& item : components(part)) all.push_back(item);
  }
  return assemble(type, all);
}

// Of a matrix, or else of a quaternion or transform.
Value identity(Builder& builder, const Ty& type) {
  std::vector<Number> numbers(type.count(), 0);
  for (int at = 0; at < type.columns; ++at) numbers[at * type.columns + at] = 1;
  numbers.back() = 1;
  return builder.constants(type, std::move(numbers));
}

// Warp counts the steps with a division that rounds towards zero, so an empty range may come back with one item.
Values reversed(const Values& range) {
  const Value start = range[0];
  const Value step = range[2];
  const Value distance = range[1] - start;
  const Value reach = distance - call("sign", {step});
  const Value is_stuck = compare(Relation::Equal, step, 0);
  return {start + reach / select(is_stuck, like(step, 1), step) * step, start - step, -step};
}

Value reinterpreted(Value value, const Type& target) {
  if (!target.is(TypeKind::Scalar) || value.type != value.type.component() ||
      value.type.bits() != Ty{target.scalar()}.bits()) {
    throw Refusal(reason::kMlirUnsupportedBuiltin, "kgen's MLIR has wp.cast only between scalars of one size");
  }
  const Ty type{target.scalar()};
  if (type.is_real() == value.type.is_real()) return convert(value, type);
  return value.builder->emit("arith.bitcast", fmt::format("$ : {} to {}", value.type.text(), type.text()), {value},
                             type);
}

}  // namespace

void Converter::convert(const ir::Call& call) {
  if (call.helper != nullptr) {
    write_all(call.results, call_helper(call));
  } else if (convert_access(call) || update_part(call)) {
    return;
  } else if (call.native_name == "assign") {
    write(call.arguments[0], read(call.arguments[1]));
  } else if (const auto values = structural(call)) {
    write_all(call.results, *values);
  } else if (const Recipe* recipe = find_recipe(recipe_name(call))) {
    Values arguments = read_all(call.arguments);
    if (recipe->first_updated > 0) arguments.resize(recipe->first_updated);  // The others are outputs only.
    const Values results = expand(*recipe, arguments);
    const Arguments updates = write_all(call.results, results);
    if (!updates.empty()) write_all(std::span(call.arguments).subspan(recipe->first_updated), updates);
  } else {
    throw Refusal(reason::kMlirUnsupportedBuiltin, fmt::format("kgen's MLIR has no wp.{}", call.native_name));
  }
}

Values Converter::call_helper(const ir::Call& call) {
  const ir::Function& helper = *call.helper;
  if (helper.snippets) throw Refusal(reason::kMlirUnsupportedFeature, "a native C++ snippet has no MLIR form");
  const Values arguments = read_all(call.arguments);
  return builder_.call(fmt::format("{}", static_cast<const void*>(&helper)), helper.name, arguments,
                       [&](Builder& builder) { return Converter(builder, helper, depth_).convert_helper(arguments); });
}

// The calls that need Warp's types or the converter's state, rather than values alone.
std::optional<Values> Converter::structural(const ir::Call& call) {
  const std::string_view name = call.native_name;
  if (call.results.empty()) return std::nullopt;
  const Type& type = call.results[0]->type;
  if (name.starts_with("builtin_tid")) return thread_index_;
  if (name == "builtin_block_dim")
    return Values{mlir::convert(builder_.emit("gpu.block_dim", "x", {}, Ty::index()), kInt)};
  if (name == "iter_next") return Values{counter_};
  if (name == "extract") return extract(call);
  if (name == "unot") return Values{!truth_of(call.arguments[0])};
  if (name.ends_with("identity")) return Values{identity(builder_, numeric_type(type))};
  if (name == "where") {
    const Value condition = truth_of(call.arguments[0]);
    inherit_name(call.results[0], call.arguments[1], call.arguments[2]);
    Values chosen = read(call.arguments[1]);
    const Values others = read(call.arguments[2]);
    for (std::size_t at = 0; at < chosen.size(); ++at) chosen[at] = merged(condition, chosen[at], others[at]);
    return chosen;
  }

  const bool constructs_struct = call.global && type.is(TypeKind::Struct);
  if (constructs_struct && call.arguments.empty()) return zero_of(type);
  Values parts = read_all(call.arguments);
  if (constructs_struct || name == "copy" || name == "tuple" || name == "slice_t") return parts;
  if (is_conversion(call)) return Values{mlir::convert(parts[0], {type.scalar()})};
  if (name == "cast") return Values{reinterpreted(parts.at(0), parts.size() == 1 ? type : Type())};
  if (name == "vec_t" || name == "mat_t" || name == "quat_t" || name == "transform_t") {
    return Values{construct(builder_, numeric_type(type), parts)};
  }
  if (name == "len") return Values{mlir::convert(extent(parts[0], 0), kInt)};
  if (name == "lower_bound") {
    if (parts.size() == 4) return Values{lower_bound(parts[0], parts[1], parts[2], parts[3])};
    return Values{
        lower_bound(parts[0], builder_.constant(kInt, 0), mlir::convert(extent(parts[0], 0), kInt), parts[1])};
  }
  if (type.is_opaque("range")) {
    fresh_range_ = call.results[0];
    if (name == "iter_reverse") return reversed(parts);
    if (parts.size() == 1) parts.insert(parts.begin(), builder_.constant(kInt, 0));
    if (parts.size() == 2) parts.push_back(builder_.constant(kInt, 1));
    return parts;
  }
  return std::nullopt;
}

// The row-major positions of whole[indices], where each index is a number or a constant slice.
Values Converter::part_positions(Value whole, std::span<const Variable* const> indices) {
  Values positions = {builder_.index(0)};
  for (const int axis : {0, 1}) {
    const int size = axis == 0 ? whole.type.rows : whole.type.columns;
    if (size == 0) break;
    const Values given = axis < std::ssize(indices)
                             ? read(indices[axis])
                             : Values{builder_.index(0), builder_.index(size), builder_.index(1)};
    Values along;
    if (given.size() == 1) {
      along.push_back(position_of(given[0], builder_.index(size)));
    } else {
      const auto stop = static_cast<long>(given[1].number());
      const auto step = static_cast<long>(given[2].number());
      for (auto at = static_cast<long>(given[0].number()); step > 0 ? at < stop : at > stop; at += step) {
        along.push_back(builder_.index(at));
      }
    }
    for (const Value& outer : std::exchange(positions, {})) {
      for (const Value& inner : along) positions.push_back(outer * size + inner);
    }
  }
  return positions;
}

Values Converter::extract(const ir::Call& call) {
  const Type& source = call.arguments[0]->type;
  const Values whole = read(call.arguments[0]);
  if (source.is(TypeKind::Tuple)) {
    auto first = whole.begin();
    for (const Type& member : source.members().first(std::get<long>(call.template_arguments[0]))) {
      first += std::ssize(leaves_of(member));
    }
    return {first, first + std::ssize(leaves(*call.results[0]))};
  }
  if (source.is_opaque("shape")) {
    const Value axis = read_one(call.arguments[1]);
    Value size = whole[0];
    for (int other = 1; other < std::ssize(whole); ++other) {
      size = select(compare(Relation::Equal, axis, other), whole[other], size);
    }
    return {size};
  }
  Values parts = part_positions(whole[0], std::span(call.arguments).subspan(1));
  const Ty type = numeric_type(call.results[0]->type);
  if (source.is(TypeKind::Matrix) && call.arguments.size() == 2 && type.columns == 0 && parts[0].is_constant()) {
    return {row_of(whole[0], static_cast<int>(parts[0].number()) / type.rows)};
  }
  for (Value& part : parts) part = component(whole[0], part);
  return {assemble(type, parts)};
}

// v[i] = x, m[i] += row and the like, on a local variable. False for any other call.
bool Converter::update_part(const ir::Call& call) {
  constexpr std::string_view kSuffix = "_inplace";
  if (!call.native_name.ends_with(kSuffix)) return false;
  const std::string_view operation = call.native_name.substr(0, call.native_name.size() - kSuffix.size());
  const std::span<const Variable* const> arguments = call.arguments;
  Value whole = read_one(arguments[0]);
  const Values parts = components(read_one(arguments.back()));
  auto part = parts.begin();
  for (const Value& position : part_positions(whole, arguments.subspan(1, arguments.size() - 2))) {
    const Value next = operation == "assign" ? *part : mlir::call(operation, {component(whole, position), *part});
    whole = with_component(whole, position, next);
    ++part;
  }
  write(arguments[0], {&whole, 1});
  return true;
}

}  // namespace kgen::mlir
