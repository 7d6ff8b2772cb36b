#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "extractor/lower/handlers.h"
#include "extractor/lower/lower.h"
#include "language/native_types.h"
#include "support/ranges.h"

namespace kgen::lower {
namespace {

bool has_type(const Operand* operand, const Type& type) { return operand != nullptr && operand->has_type(type); }

bool has_only_keywords(const Arguments& arguments, std::initializer_list<std::string_view> names) {
  return std::ranges::all_of(arguments.keywords, [&](const auto& keyword) { return contains(names, keyword.first); });
}

// The leading arguments that were given, if the call fits these parameters and a trailing dtype.
std::optional<Operands> given_parts(const Arguments& arguments, std::initializer_list<std::string_view> names) {
  Operands parts;
  for (const std::string_view name : names) {
    const Operand* part = arguments.find(parts.size(), name);
    if (part == nullptr || part->type() == nullptr) return std::nullopt;
    parts.push_back(*part);
  }
  return parts.size() + (arguments.keyword("dtype") != nullptr ? 1 : 0) == arguments.size() ? std::optional(parts)
                                                                                            : std::nullopt;
}

// To keep all of a literal's bits, Warp turns its own variable into a 64-bit one.
std::optional<Operand> widen_literal(Context& context, Scalar wide, const Arguments& arguments) {
  const Operand* operand = arguments.size() == 1 ? arguments.find(0, "a") : nullptr;
  Variable* variable = operand != nullptr ? operand->variable : nullptr;
  if (variable == nullptr || !variable->constant || variable->constant->number() == nullptr) return std::nullopt;
  const ir::Number number = *variable->constant->number();
  if (variable->constant->holds_numpy_float32 || std::isnan(to_double(number)) ||
      (variable->type == Scalar::Bool && variable->constant->origin != Constant::Origin::Python))
    return std::nullopt;
  if (variable->type == Scalar::Bool)
    context.fail(reason::kTypeError, "Warp's C++ for a 64-bit number made from True or False does not compile");
  if (context.rules.widens_only_literals && !arguments.is_one_literal) variable = context.new_variable(wide);
  if (variable->type != wide && context.is_named(variable)) {
    context.warn("constant_widened",
                 fmt::format("Warp makes this named constant a {} for the whole function", scalar_name(wide)));
  }
  variable->type = wide;
  variable->constant.reset();
  context.emit(ir::SetConstant{variable, {wide, number, Constant::Origin::WarpScalar}});
  return variable;
}

// From the type that was called, else from dtype, else from the parts, which must then agree.
Scalar component_scalar(Context& context, const Arguments& arguments, const Operands& parts) {
  std::optional<Scalar> scalar =
      arguments.constructed != nullptr ? std::optional(arguments.constructed->scalar()) : std::nullopt;
  if (const Operand* dtype = arguments.keyword("dtype")) {
    const Type type = type_argument(context, dtype);
    const bool conflicts = scalar && (*scalar != type.scalar() || dtype->object->as<TypeObject>()->is_python_builtin);
    if (!type.is(TypeKind::Scalar) || conflicts) context.fail(reason::kTypeError, "this dtype does not fit");
    scalar = type.scalar();
  }
  const bool inferred = !scalar;
  for (const Operand& part : parts) {
    if (part.type() == nullptr || !part.type()->is_numeric())
      context.fail(reason::kTypeError, "a component must be a number");
    if (inferred && scalar && *scalar != part.type()->scalar())
      context.fail(reason::kTypeError, "the components differ in type");
    if (inferred) scalar = part.type()->scalar();
  }
  return scalar.value_or(Scalar::Float32);
}

// A constant of another type is made again in the right one. A variable must have it already.
Operands converted_components(Context& context, const Operands& parts, Scalar scalar) {
  Operands converted = parts;
  for (Operand& part : converted) {
    if (has_type(&part, scalar)) continue;
    const Constant* constant = part.variable != nullptr ? part.constant() : nullptr;
    if (constant == nullptr || constant->number() == nullptr || constant->type == Scalar::Bool) {
      context.fail(reason::kTypeError, "a component must have type {}, not {}", python_name(scalar),
                   python_name(*part.type()));
    }
    part = context.hold(Constant{scalar, constant->value, Constant::Origin::WarpScalar, constant->holds_numpy_float32});
  }
  return converted;
}

Operand construct_vector_or_matrix(Context& context, TypeKind kind, const Arguments& arguments) {
  const bool is_vector = kind == TypeKind::Vector;
  const std::string_view name = is_vector ? "vector" : "matrix";
  const std::string_view size_keyword = is_vector ? "length" : "shape";
  const Operands& parts = arguments.positional;
  const Scalar scalar = component_scalar(context, arguments, parts);
  const bool is_conversion = parts.size() == 1 && parts[0].is(kind);
  std::vector<int> shape;
  const auto require_shape = [&](std::vector<int> other) {
    if (is_vector) other.resize(std::min<std::size_t>(other.size(), 1));
    if (!shape.empty() && shape != other) fail_overload(context, name, arguments);
    shape = std::move(other);
  };
  if (arguments.constructed != nullptr)
    require_shape({arguments.constructed->rows(), arguments.constructed->columns()});
  if (is_conversion) require_shape({parts[0].type()->rows(), parts[0].type()->columns()});
  if (is_vector && parts.size() > 1) require_shape({static_cast<int>(parts.size())});
  if (const Operand* size = arguments.keyword(size_keyword)) {
    std::vector<int> given;
    for (const Operand& extent : is_vector ? Operands{*size} : tuple_members(context, *size))
      given.push_back(constant_int(context, extent, size_keyword));
    require_shape(given);
  }
  const bool sized = shape.size() == (is_vector ? 1U : 2U) && std::ranges::min(shape) > 0 &&
                     long{shape[0]} * (is_vector ? 1 : shape[1]) <= kMaxComponents;
  if (!sized || !has_only_keywords(arguments, {size_keyword, "dtype"}) ||
      (arguments.constructed != nullptr && !arguments.constructed->is(kind)))
    fail_overload(context, name, arguments);
  const Type type = is_vector ? Type::vector(shape[0], scalar) : Type::matrix(shape[0], shape[1], scalar);
  if (parts.size() > 1 && std::ssize(parts) != type.component_count()) fail_overload(context, name, arguments);

  ir::Call call{ir::native(is_vector ? "vec_t" : "mat_t")};
  call.template_arguments.assign(shape.begin(), shape.end());
  call.template_arguments.emplace_back(Type(scalar));
  call.braced = is_vector ? parts.size() > 4 : parts.size() > 1 && (shape[0] != shape[1] || shape[0] > 4);
  return emit_call(context, std::move(call), type,
                   is_conversion ? parts : converted_components(context, parts, scalar));
}

Operand construct_quaternion(Context& context, const Arguments& arguments) {
  for (const auto& parts : {given_parts(arguments, {"x", "y", "z", "w"}), given_parts(arguments, {"ijk", "real"}),
                            given_parts(arguments, {"quat"}), given_parts(arguments, {})}) {
    if (!parts) continue;
    const Scalar scalar = component_scalar(context, arguments, *parts);
    if (!is_float(scalar) ||
        !std::ranges::all_of(*parts, [](const Operand& part) { return is_float(part.type()->scalar()); }))
      break;
    Operands passed = *parts;
    if (parts->size() == 1 && !passed[0].is(TypeKind::Quaternion)) break;
    if (parts->size() == 2 && !has_type(passed.data(), Type::vector(3, scalar))) break;
    if (parts->size() == 2) passed[1] = converted_components(context, {passed[1]}, scalar)[0];
    if (parts->size() == 4) passed = converted_components(context, passed, scalar);
    return emit_call(context, {.callee = ir::native("quat_t"), .template_arguments = {Type(scalar)}},
                     Type::quaternion(scalar), passed);
  }
  fail_overload(context, "quat", arguments);
}

Operand construct_transform(Context& context, const Arguments& arguments) {
  auto parts = given_parts(arguments, {"p", "q"});
  if (!parts) parts = given_parts(arguments, {"p"});
  const bool by_parts = parts && parts->front().is(TypeKind::Vector);
  Operands passed = by_parts ? *parts : arguments.positional;
  const Scalar scalar = component_scalar(context, arguments, passed);
  if (!is_float(scalar)) context.fail(reason::kUnsupportedFeature, "kgen supports only transforms of floats");
  const Type rotation = Type::quaternion(scalar);
  const Type type = Type::transform(scalar);
  if (by_parts) {
    if (passed.size() == 1)
      passed.push_back(context.hold(Constant{rotation, std::vector<ir::Number>{0.0, 0.0, 0.0, 1.0}}));
    if (!has_type(passed.data(), Type::vector(3, scalar)) || !has_type(&passed[1], rotation))
      fail_overload(context, "transform", arguments);
  } else if (!has_only_keywords(arguments, {"dtype"}) || (passed.size() > 1 && passed.size() != 7)) {
    fail_overload(context, "transform", arguments);
  } else if (passed.size() != 1 || !has_type(passed.data(), type)) {
    passed = converted_components(context, passed, scalar);
  }
  return emit_call(
      context,
      {.callee = ir::native("transform_t"), .template_arguments = {Type(scalar)}, .braced = passed.size() == 7}, type,
      passed);
}

Operand construct_spatial_vector(Context& context, const Arguments& arguments) {
  for (const auto& parts : {given_parts(arguments, {"wx", "wy", "wz", "vx", "vy", "vz"}),
                            given_parts(arguments, {"w", "v"}), given_parts(arguments, {})}) {
    if (!parts) continue;
    const Scalar scalar = component_scalar(context, arguments, *parts);
    const Type expected = parts->size() == 2 ? Type::vector(3, scalar) : Type(scalar);
    if (!is_float(scalar) ||
        !std::ranges::all_of(*parts, [&](const Operand& part) { return has_type(&part, expected); }))
      break;
    return emit_call(
        context,
        {.callee = ir::native("vec_t"), .template_arguments = {6L, Type(scalar)}, .braced = parts->size() == 6},
        Type::vector(6, scalar), *parts);
  }
  fail_overload(context, "spatial_vector", arguments);
}

Operand construct_from_vectors(Context& context, std::string_view name, const Arguments& arguments) {
  const Operands& parts = arguments.positional;
  if (parts.empty() || !arguments.keywords.empty() || !parts[0].is(TypeKind::Vector) ||
      !std::ranges::all_of(parts, [&](const Operand& part) { return has_type(&part, *parts[0].type()); })) {
    fail_overload(context, name, arguments);
  }
  const Type& part = *parts[0].type();
  const int count = static_cast<int>(parts.size());
  const Type type = name.ends_with("cols") ? Type::matrix(part.rows(), count, part.scalar())
                                           : Type::matrix(count, part.rows(), part.scalar());
  ir::Call call{.callee = ir::native(name), .braced = count != part.rows() || count > 4};
  if (call.braced || count == 1) call.template_arguments = {long{type.rows()}, long{type.columns()}};
  call.template_arguments.emplace_back(Type(type.scalar()));
  return emit_call(context, std::move(call), type, parts);
}

Operand construct_identity(Context& context, std::string_view name, const Arguments& arguments) {
  const bool is_matrix = name == "identity";
  const auto bound = is_matrix ? arguments.bind({"n", "dtype"}) : arguments.bind({"dtype"});
  if (!bound || (is_matrix && bound->front() == nullptr)) fail_overload(context, name, arguments);
  const Type element = is_matrix || bound->back() != nullptr ? type_argument(context, bound->back()) : Scalar::Float32;
  const Scalar scalar = element.scalar();
  const int size = is_matrix ? constant_int(context, *bound->front(), "n") : 1;
  if (!element.is(TypeKind::Scalar) || scalar == Scalar::Bool || (!is_matrix && !is_float(scalar)) || size < 1 ||
      long{size} * size > kMaxComponents) {
    fail_overload(context, name, arguments);
  }
  if (is_matrix)
    return emit_call(context, {.callee = ir::native(name), .template_arguments = {long{size}, element}},
                     Type::matrix(size, size, scalar), {});
  return emit_call(context, {.callee = ir::native(name), .template_arguments = {element}},
                   name == "quat_identity" ? Type::quaternion(scalar) : Type::transform(scalar), {});
}

// wp.array(ptr, shape, dtype) views memory. wp.zeros(shape, dtype) and wp.empty(shape, dtype) make a local array.
Operand construct_array(Context& context, std::string_view name, const Arguments& arguments) {
  const bool is_local = name != "array";
  const auto bound = is_local ? arguments.bind({"shape", "dtype"}) : arguments.bind({"ptr", "shape", "dtype"});
  const Operand* shape = bound ? (*bound)[is_local ? 0 : 1] : nullptr;
  if (shape == nullptr || (!is_local && (!has_type(bound->front(), Scalar::UInt64) || !shape->is(TypeKind::Tuple))))
    fail_overload(context, name, arguments);
  const Type element = type_argument(context, bound->back());
  Operands extents = tuple_members(context, *shape);
  const int rank = static_cast<int>(extents.size());
  if (rank < 1 || rank > 4 ||
      !std::ranges::all_of(extents, [](const Operand& extent) { return has_type(&extent, Scalar::Int32); }))
    fail_overload(context, name, arguments);
  if (!is_local) {
    extents.insert(extents.begin(), *bound->front());
    return emit_call(context, {.callee = ir::native("array_t"), .template_arguments = {element}},
                     Type::array(element, rank), extents);
  }
  long size = 1;
  for (Operand& extent : extents) {
    const int length = constant_int(context, extent, "a local array's shape");
    size *= length;
    if (size < 1 || size > kMaxLoweredSteps)
      context.fail(reason::kLimitExceeded, "a local array must hold 1 to {} elements", kMaxLoweredSteps);
    extent = context.hold(python_int(length));
  }
  const std::string_view builder = !context.rules.local_array_builders ? "fixedarray_t"
                                   : name == "zeros"                   ? "fixedarray_zeros"
                                                                       : "fixedarray_empty";
  return emit_call(context, {.callee = ir::native(builder), .template_arguments = {size, element}},
                   Type::fixed_array(element, rank, static_cast<int>(size)), extents);
}

}  // namespace

std::optional<Operand> call_special(Context& context, const Builtin& builtin, const Arguments& arguments) {
  const std::string_view name = builtin.name;
  const Operands& given = arguments.positional;
  if (name == "float64") return widen_literal(context, Scalar::Float64, arguments);
  if (name == "int64") return widen_literal(context, Scalar::Int64, arguments);
  if (name == "uint64") return widen_literal(context, Scalar::UInt64, arguments);
  const Operand* measured = name == "len" && arguments.size() == 1 ? arguments.find(0, "a") : nullptr;
  if (measured != nullptr && measured->type() != nullptr && !measured->is(TypeKind::Scalar)) {
    const Type& type = *measured->type();
    const bool holds_bools = type.is_composite() && type.scalar() == Scalar::Bool;
    if (const auto length = static_length(type); length && !holds_bools)
      return context.new_constant(python_int(*length));
  }
  if (name == "where" && given.size() == 3 && given[1].is(TypeKind::Opaque) && given[2].is(TypeKind::Opaque)) {
    const Type general = erased(*given[1].type());
    if (*given[1].type() != *given[2].type() && general == erased(*given[2].type()))
      return emit_call(context, {ir::native("where")}, general, given);
  }
  if (std::ranges::any_of(given, [](const Operand& operand) { return operand.is(TypeKind::Tile); })) {
    if (const auto result = apply_tile_operator(context, name, arguments)) return result;
  }
  if (!builtin.overloads.empty()) return std::nullopt;

  if (name.find("tile") != std::string_view::npos) return call_tile_builtin(context, name, arguments);
  if (arguments.expected_results > 0) fail_overload(context, name, arguments);
  if (name.starts_with("quat") || name.starts_with("transform")) {
    const Operand* dtype = name.ends_with("identity") ? arguments.find(0, "dtype") : arguments.keyword("dtype");
    if (dtype != nullptr && dtype->object != nullptr) check_rotation_dtype(*dtype->object, *context.at);
  }
  if (name == "vector") return construct_vector_or_matrix(context, TypeKind::Vector, arguments);
  if (name == "matrix") return construct_vector_or_matrix(context, TypeKind::Matrix, arguments);
  if (name == "quaternion") return construct_quaternion(context, arguments);
  if (name == "transformation") return construct_transform(context, arguments);
  if (name == "spatial_vector") return construct_spatial_vector(context, arguments);
  if (name.starts_with("matrix_from_")) return construct_from_vectors(context, name, arguments);
  if (name.ends_with("identity")) return construct_identity(context, name, arguments);
  if (name == "array" || name == "zeros" || name == "empty") return construct_array(context, name, arguments);
  if (name == "printf" && arguments.keywords.empty() && !given.empty() && given.size() <= 33 &&
      has_type(given.data(), Type::opaque("str"))) {
    return emit_call(context, {ir::native("printf", true)}, std::span<const Type>(), given);
  }
  return std::nullopt;
}

int constant_int(Context& context, Operand operand, std::string_view what) {
  if (operand.constant() == nullptr) context.fail(reason::kTypeError, "{} must be a constant", what);
  return small_integer(*operand.constant(), *context.at, what);
}

void refuse_value_as_dtype(Context& context, const Operand* dtype) {
  if (dtype != nullptr && dtype->type() != nullptr)
    context.fail(reason::kUnsupportedFeature, "kgen needs a type as dtype, not a value; write type(value)");
}

Type type_argument(Context& context, const Operand* operand) {
  refuse_value_as_dtype(context, operand);
  const auto* type = operand != nullptr ? operand->as<TypeObject>() : nullptr;
  if (type == nullptr || !(type->type.is_numeric() || type->type.is(TypeKind::Struct)))
    context.fail(reason::kTypeError, "dtype must be a Warp type");
  return type->type;
}

Operands tuple_members(Context& context, Operand operand) {
  if (const auto* collection = operand.as<Collection>())
    return transformed(*collection->items, [&](const Object& item) { return context.hold(item); });
  if (!operand.is(TypeKind::Tuple)) return {operand};
  const auto known = context.tuples.find(operand.variable);
  if (known == context.tuples.end()) context.fail(reason::kTypeError, "this tuple must be written out");
  return known->second;
}

}  // namespace kgen::lower
