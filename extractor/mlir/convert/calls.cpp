// Calls of helpers, constructors and builtins.

#include <fmt/core.h>

#include <algorithm>

#include "extractor/mlir/builtins/library.h"
#include "extractor/mlir/convert/converter.h"
#include "extractor/mlir/convert/memref.h"
#include "extractor/mlir/refusals.h"
#include "language/library_rules.h"

namespace kgen::mlir {
namespace {

constexpr Ty kInt{Scalar::Int32};

// Quaternions and transforms are plain vectors in MLIR, so the overloads that differ have recipes of their own.
const Recipe* recipe_for(const ir::Call& call, const Dialect& dialect) {
  if (call.callee.name == "floordiv" && call.results[0]->type.is_integer_scalar() && !dialect.library.floors_integers)
    return find_recipe("div");
  struct Overload {
    std::string_view builtin;
    TypeKind arguments;
    std::string_view recipe;
  };
  constexpr Overload kOverloads[] = {{"mul", TypeKind::Quaternion, "quat_multiply"},
                                     {"mul", TypeKind::Transform, "transform_multiply"},
                                     {"dot", TypeKind::Quaternion, "quat_dot"},
                                     {"normalize", TypeKind::Quaternion, "quat_normalize"}};
  for (const Overload& overload : kOverloads) {
    const auto fits = [&](const ir::Variable* argument) { return argument->type.is(overload.arguments); };
    if (std::ranges::all_of(call.arguments, fits) && overload.builtin == call.callee.name)
      return find_recipe(overload.recipe);
  }
  return find_recipe(call.callee.name);
}

Value updated(ir::Update update, Value current, Value operand) {
  switch (update) {
    case ir::Update::Add: return current + operand;
    case ir::Update::Subtract: return current - operand;
    case ir::Update::And: return current & operand;
    case ir::Update::Or: return current | operand;
    case ir::Update::Xor: return current ^ operand;
    default: throw InternalError("no builtin updates a part in this way");
  }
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
  using enum ir::Intrinsic;
  switch (call.callee.intrinsic) {
    case Compute:
    case Tile: return compute(call);
    case Assign: return write(call.arguments[0], read(call.arguments[1]));
    case UpdatePart: return update_part(call);
    case ElementAddress:
    case ComponentAddress:
    case View:
    case Load:
    case Store:
    case StoreElement:
    case Atomic: return convert_access(call);
    default: write_all(call.results, results_of(call));
  }
}

void Converter::compute(const ir::Call& call) {
  const Recipe* recipe = recipe_for(call, dialect_);
  if (recipe == nullptr) {
    if (!call.results.empty()) read_all(call.arguments);  // A type that MLIR lacks is the better reason.
    throw Refusal(reason::kMlirUnsupportedBuiltin, fmt::format("kgen's MLIR has no wp.{}", call.callee.name));
  }
  Values arguments = read_all(call.arguments);
  if (recipe->first_updated > 0) arguments.resize(recipe->first_updated);  // The others are outputs only.
  const Values results = expand(*recipe, arguments);
  const Arguments updates = write_all(call.results, results);
  if (!updates.empty()) write_all(std::span(call.arguments).subspan(recipe->first_updated), updates);
}

Values Converter::call_helper(const ir::Call& call) {
  const ir::Function& helper = *call.callee.helper;
  if (helper.snippets) throw Refusal(reason::kMlirUnsupportedFeature, "a native C++ snippet has no MLIR form");
  const Values arguments = read_all(call.arguments);
  return builder_.call(
      fmt::format("{}", static_cast<const void*>(&helper)), helper.name, arguments,
      [&](Builder& builder) { return Converter(builder, helper, dialect_, depth_).convert_helper(arguments); });
}

// The calls that need Warp's types or the converter's state, rather than values alone.
Values Converter::results_of(const ir::Call& call) {
  using enum ir::Intrinsic;
  if (call.callee.intrinsic == Helper) return call_helper(call);
  const Type& type = call.results.at(0)->type;
  switch (call.callee.intrinsic) {
    case ThreadIndex: return thread_index_;
    case BlockSize: return {mlir::convert(builder_.emit("gpu.block_dim", "x", {}, Ty::index()), kInt)};
    case NextItem: return {counter_};
    case MakeRange:
    case ReverseRange: return make_range(call);
    case Extract: return extract(call);
    case Not: return {!truth_of(call.arguments[0])};
    case Where: return choose(call);
    case MakeIdentity: return {identity(builder_, numeric_type(type))};
    case MakeStruct: return call.arguments.empty() ? zero_of(type) : read_all(call.arguments);
    case MakeComposite: return {construct(builder_, numeric_type(type), read_all(call.arguments))};
    case Copy:
    case MakeTuple:
    case MakeSlice: return read_all(call.arguments);
    case Convert: return {mlir::convert(read_one(call.arguments[0]), {type.scalar()})};
    case Reinterpret: {
      const Values parts = read_all(call.arguments);
      return {reinterpreted(parts.at(0), parts.size() == 1 ? type : Type())};
    }
    case Length: return {mlir::convert(extent(read_one(call.arguments[0]), 0), kInt)};
    case LowerBound: {
      const Values parts = read_all(call.arguments);
      if (parts.size() == 4) return {lower_bound(parts[0], parts[1], parts[2], parts[3])};
      return {lower_bound(parts[0], builder_.constant(kInt, 0), mlir::convert(extent(parts[0], 0), kInt), parts[1])};
    }
    default: throw InternalError(fmt::format("{} gives no values", call.callee.name));
  }
}

Values Converter::choose(const ir::Call& call) {
  const Value condition = truth_of(call.arguments[0]);
  inherit_name(call.results[0], call.arguments[1], call.arguments[2]);
  Values chosen = read(call.arguments[1]);
  const Values others = read(call.arguments[2]);
  for (std::size_t at = 0; at < chosen.size(); ++at) chosen[at] = merged(condition, chosen[at], others[at]);
  return chosen;
}

// A range is its start, stop and step.
Values Converter::make_range(const ir::Call& call) {
  Values parts = read_all(call.arguments);
  fresh_range_ = call.results[0];
  if (call.callee.intrinsic == ir::Intrinsic::ReverseRange) return reversed(parts);
  if (parts.size() == 1) parts.insert(parts.begin(), builder_.constant(kInt, 0));
  if (parts.size() == 2) parts.push_back(builder_.constant(kInt, 1));
  return parts;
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

// v[i] = x, m[i] += row and the like, on a local variable.
void Converter::update_part(const ir::Call& call) {
  const ir::Update update = call.callee.update;
  const std::span<const Variable* const> arguments = call.arguments;
  Value whole = read_one(arguments[0]);
  const Values parts = components(read_one(arguments.back()));
  auto part = parts.begin();
  for (const Value& position : part_positions(whole, arguments.subspan(1, arguments.size() - 2))) {
    const Value next = update == ir::Update::Replace ? *part : updated(update, component(whole, position), *part);
    whole = with_component(whole, position, next);
    ++part;
  }
  write(arguments[0], {&whole, 1});
}

}  // namespace kgen::mlir
