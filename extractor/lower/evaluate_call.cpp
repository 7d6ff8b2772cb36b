// The calls that may appear in a constant or an annotation.

#include <fmt/core.h>

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <numbers>
#include <ranges>

#include "extractor/lower/evaluator.h"
#include "extractor/lower/generic_type.h"
#include "extractor/lower/tile_numbers.h"
#include "support/ranges.h"

namespace kgen::lower {
namespace {

using EvaluatedArguments = Evaluator::Arguments;
using Origin = Constant::Origin;

const Object& only_argument(const EvaluatedArguments& arguments, const Node& at) {
  if (arguments.positional.size() != 1 || !arguments.keywords.empty()) refuse_evaluation(at);
  return arguments.positional[0];
}

Integer truncate(double value, const Node& at) {
  if (!(std::abs(value) < 0x1p120)) refuse_evaluation(at);
  return static_cast<Integer>(value);
}

// What a C integer of that type keeps of the value.
Integer wrap(Integer value, Scalar scalar) {
  const int bits = 8 * size_in_bytes(scalar);
  value &= (Integer{1} << bits) - 1;
  return !is_unsigned(scalar) && value >> (bits - 1) != 0 ? value - (Integer{1} << bits) : value;
}

Object convert_with_python(Scalar to, const Object& argument, const Node& at) {
  if (to == Scalar::Bool) return python_constant(is_true(argument, at));
  const Constant* from = argument.as<Constant>();
  if (from == nullptr) refuse_evaluation(at);
  if (const std::string* text = from->string(); text != nullptr && to == Scalar::Float32) {
    if (*text == "inf" || *text == "-inf" || *text == "nan") return python_constant(std::stod(*text));
  }
  if (from->number() == nullptr) refuse_evaluation(at);
  const Integer* integer = from->as<Integer>();
  if (from->origin == Origin::WarpScalar && is_integer(from->type.scalar()) &&
      (integer == nullptr || wrap(*integer, from->type.scalar()) != *integer)) {
    refuse_evaluation(at);
  }
  if (to == Scalar::Float32) return python_constant(to_double(*from->number()));
  return python_constant(integer != nullptr ? *integer : truncate(to_double(*from->number()), at));
}

// A composite stores C values, so a float32 component is rounded here and prints with all its digits.
ir::Number to_component(const Object& object, Scalar scalar, const Node& at) {
  const Constant* typed = object.as<Constant>();
  const bool is_own_float =
      typed != nullptr && typed->origin == Origin::WarpScalar && typed->type == scalar && is_float(scalar);
  const ir::Number& number = is_own_float ? *typed->number() : plain_number(object, at);
  if (scalar == Scalar::Float32) return static_cast<double>(static_cast<float>(to_double(number)));
  if (scalar == Scalar::Float64) return to_double(number);
  if (scalar == Scalar::Bool) return to_double(number) != 0;
  if (scalar == Scalar::Float16 || !std::holds_alternative<Integer>(number)) refuse_evaluation(at);
  return wrap(std::get<Integer>(number), scalar);
}

// The scalars in a tuple, a list or a composite; nothing for anything else.
std::optional<std::vector<Object>> items_of(const Object& object) {
  if (const auto* collection = object.as<Collection>(); collection && collection->kind != Kind::Dict)
    return *collection->items;
  const Constant* constant = object.as<Constant>();
  if (constant == nullptr || !constant->type.is_composite() || constant->type.is(TypeKind::Matrix)) return std::nullopt;
  return transformed(std::get<std::vector<ir::Number>>(constant->value),
                     [](ir::Number it) -> Object { return python_constant(it); });
}

Object construct_composite(const Type& type, const EvaluatedArguments& arguments, const Node& at) {
  if (!arguments.keywords.empty()) refuse_evaluation(at);
  const std::size_t count = type.component_count();
  std::vector<Object> parts = arguments.positional;
  if (parts.empty()) {
    parts.assign(count, python_int(0));
    if (type.is(TypeKind::Transform)) parts.back() = python_int(1);
  } else if (parts.size() == 1 && type.is(TypeKind::Transform)) {
    refuse_evaluation(at);
  } else if (parts.size() == 1) {
    parts = items_of(parts[0]).value_or(std::vector<Object>(count, parts[0]));
  }
  const bool by_rows = type.is(TypeKind::Matrix) && parts.size() == static_cast<std::size_t>(type.rows());
  if (parts.size() != count && (by_rows || (type.is(TypeKind::Transform) && parts.size() == 2))) {
    std::vector<Object> flat;
    for (const Object& part : parts) {
      const auto items = items_of(part);
      const std::size_t expected = by_rows ? type.columns() : flat.empty() ? 3 : 4;
      if (!items || items->size() != expected) refuse_evaluation(at);
      flat.insert(flat.end(), items->begin(), items->end());
    }
    parts = std::move(flat);
  }
  if (parts.size() != count) refuse_evaluation(at);
  return Constant{type, transformed(parts, [&](const Object& part) { return to_component(part, type.scalar(), at); })};
}

Object construct(const TypeObject& callee, const EvaluatedArguments& arguments, const Node& at) {
  if (callee.type.is_composite()) return construct_composite(callee.type, arguments, at);
  if (!callee.type.is(TypeKind::Scalar) || callee.type.is_handle()) refuse_evaluation(at);
  const Object& argument = only_argument(arguments, at);
  if (callee.is_python_builtin) return convert_with_python(callee.type.scalar(), argument, at);
  if (const Constant* given = argument.as<Constant>(); given != nullptr && given->origin == Origin::Numpy &&
                                                       given->type == Scalar::Float32 &&
                                                       callee.type == Scalar::Float32) {
    return Constant{callee.type, given->value, Origin::WarpScalar, true};
  }
  const ir::Number& number = plain_number(argument, at);
  if (std::holds_alternative<bool>(number) && callee.type != Scalar::Bool) refuse_evaluation(at);
  return Constant{callee.type, number, Origin::WarpScalar};
}

int dimension(const Object& object, const Node& at) {
  const int size = small_integer(object, at, "a size");
  if (size < 1 || size > kMaxComponents)
    refuse(reason::kLimitExceeded, at, "a size must be from 1 to {}", kMaxComponents);
  return size;
}

Type composite_type(std::string_view maker, const EvaluatedArguments& arguments, const Node& at) {
  const bool sized = maker == "vector" || maker == "matrix";
  const auto bound =
      sized ? arguments.bind({maker == "vector" ? "length" : "shape", "dtype"}) : arguments.bind({"dtype"});
  if (!bound || bound->front() == nullptr || bound->back() == nullptr) refuse_evaluation(at);
  const Type element = as_type(*bound->back(), at);
  if ((!element.is(TypeKind::Scalar) && !(element.is(TypeKind::Opaque) && is_generic(element))) || element.is_handle())
    refuse(reason::kUnsupportedFeature, at, "kgen supports vectors and matrices of numbers only");
  const std::vector<Object> extents = maker == "vector"   ? std::vector{*bound->front()}
                                      : maker == "matrix" ? items_of(*bound->front()).value_or(std::vector<Object>())
                                                          : std::vector<Object>();
  if (maker == "matrix" && extents.size() != 2) refuse_evaluation(at);
  std::vector<int> sizes;
  for (const Object& extent : extents) {
    const auto* any = extent.as<TypeObject>();
    sizes.push_back(any != nullptr && any->type.is_opaque("Any") ? 0 : dimension(extent, at));
  }
  if (is_generic(element) || contains(sizes, 0)) return generic_composite(maker, sizes, element);
  if (maker == "vector") return Type::vector(sizes[0], element.scalar());
  if (!sized && !is_float(element.scalar())) refuse_evaluation(at);
  if (!sized) check_rotation_dtype(*bound->back(), at);
  if (!sized) return maker == "quaternion" ? Type::quaternion(element.scalar()) : Type::transform(element.scalar());
  Type matrix = Type::matrix(sizes[0], sizes[1], element.scalar());
  dimension(python_int(matrix.component_count()), at);
  return matrix;
}

// Python calls the same C library, so the results agree.
Object call_math(std::string_view name, const EvaluatedArguments& arguments, const Node& at) {
  using std::numbers::pi;
  static const std::unordered_map<std::string_view, double (*)(double)> kFunctions = {
      {"sqrt", sqrt},
      {"sin", sin},
      {"cos", cos},
      {"tan", tan},
      {"asin", asin},
      {"acos", acos},
      {"atan", atan},
      {"sinh", sinh},
      {"cosh", cosh},
      {"tanh", tanh},
      {"exp", exp},
      {"log", log},
      {"log2", log2},
      {"log10", log10},
      {"fabs", fabs},
      {"floor", floor},
      {"ceil", ceil},
      {"trunc", trunc},
      {"radians", [](double x) { return x * (pi / 180); }},
      {"degrees", [](double x) { return x * (180 / pi); }}};
  if (!arguments.keywords.empty()) refuse_evaluation(at);
  std::vector<double> values;
  for (const Object& argument : arguments.positional) {
    const ir::Number& number = plain_number(argument, at);
    values.push_back(to_double(number));
    if (std::holds_alternative<Integer>(number) && std::abs(values.back()) > 0x1p53) refuse_evaluation(at);
  }
  double result = NAN;
  if (values.size() == 1 && kFunctions.contains(name)) result = kFunctions.at(name)(values[0]);
  if (values.size() == 2 && name == "pow") result = std::pow(values[0], values[1]);
  if (values.size() == 2 && name == "atan2") result = std::atan2(values[0], values[1]);
  if (values.size() == 2 && name == "log" && values[1] > 0) result = std::log(values[0]) / std::log(values[1]);
  if (!std::isfinite(result)) refuse_evaluation(at);
  return name == "floor" || name == "ceil" || name == "trunc" ? python_constant(truncate(result, at))
                                                              : python_constant(result);
}

Object call_python_builtin(std::string_view name, const EvaluatedArguments& arguments, const Node& at) {
  const std::vector<Object>& values = arguments.positional;
  if (values.empty() || !arguments.keywords.empty()) refuse_evaluation(at);
  if (name == "pow" && values.size() == 2) return apply_binary(Operator::Power, values[0], values[1], at);
  if ((name == "min" || name == "max") && values.size() > 1) {
    const Object* best = values.data();
    for (const Object& value : values) {
      if (apply_comparison(name == "min" ? Operator::Less : Operator::Greater, value, *best, at)) best = &value;
    }
    return *best;
  }
  const Object& value = only_argument(arguments, at);
  if (const auto items = name == "len" ? items_of(value) : std::nullopt)
    return python_int(static_cast<long>(items->size()));
  const ir::Number& number = plain_number(value, at);
  if (name == "abs") return apply_unary(std::signbit(to_double(number)) ? Operator::Minus : Operator::Plus, value, at);
  if (name != "round") refuse_evaluation(at);
  if (std::holds_alternative<Integer>(number)) return python_constant(number);
  return python_constant(truncate(std::nearbyint(to_double(number)), at));
}

// np.iinfo gives Python integers. np.finfo and np.sqrt give NumPy scalars, which Warp takes only through float().
Object call_numpy(std::string_view name, const EvaluatedArguments& arguments, const Node& at) {
  if (name == "sqrt")
    return Constant{Scalar::Float64, *call_math(name, arguments, at).as<Constant>()->number(), Origin::Numpy};
  for (int index = 1; index <= static_cast<int>(Scalar::Float64); ++index) {
    const auto scalar = static_cast<Scalar>(index);
    if (!only_argument(arguments, at).is_library(fmt::format("numpy.{}", scalar_name(scalar)))) continue;
    if (name == "iinfo" && is_integer(scalar)) {
      return Class{std::make_shared<Names>(
          Names{{"max", python_constant(highest(scalar))}, {"min", python_constant(lowest(scalar))}})};
    }
    if (name == "finfo" && is_float(scalar)) {
      const auto limit = [&](double narrow, double wide) {
        return Constant{scalar, ir::Number(scalar == Scalar::Float32 ? narrow : wide), Origin::Numpy};
      };
      return Class{std::make_shared<Names>(Names{{"max", limit(FLT_MAX, DBL_MAX)},
                                                 {"min", limit(-FLT_MAX, -DBL_MAX)},
                                                 {"eps", limit(FLT_EPSILON, DBL_EPSILON)},
                                                 {"tiny", limit(FLT_MIN, DBL_MIN)}})};
    }
  }
  refuse_evaluation(at);
}

// In the vector's own precision and in Warp's order, so that the digits agree.
template <typename Real>
Object normalized(Constant vector) {
  auto& components = std::get<std::vector<ir::Number>>(vector.value);
  Real squares = 0;
  for (const ir::Number& component : components) {
    const auto value = static_cast<Real>(to_double(component));
    const Real square = value * value;
    squares += square;
  }
  const Real length = std::sqrt(squares);
  for (ir::Number& component : components)
    component = static_cast<double>(length > 0 ? static_cast<Real>(to_double(component)) / length : 0);
  return vector;
}

Object call_warp_builtin(std::string_view name, const EvaluatedArguments& arguments, const Node& at) {
  if (name == "normalize") {
    const Constant* vector = only_argument(arguments, at).as<Constant>();
    const Type type = vector != nullptr ? vector->type : Type();
    if (!type.is(TypeKind::Vector) || type.rows() < 2 || type.rows() > 4) refuse_evaluation(at);
    if (type.scalar() == Scalar::Float32) return normalized<float>(*vector);
    if (type.scalar() == Scalar::Float64) return normalized<double>(*vector);
  }
  const bool is_quaternion = name == "quat_identity";
  if (arguments.size() != 0 || (!is_quaternion && name != "transform_identity")) refuse_evaluation(at);
  std::vector<ir::Number> components(is_quaternion ? 4 : 7, 0.0);
  components.back() = 1.0;
  return Constant{is_quaternion ? Type::quaternion(Scalar::Float32) : Type::transform(Scalar::Float32),
                  std::move(components)};
}

Object call_library(std::string_view path, const EvaluatedArguments& arguments, const Node& at) {
  const std::string_view name = path.substr(path.rfind('.') + 1);
  if (path.starts_with("math.")) return call_math(name, arguments, at);
  if (path.starts_with("numpy.")) return call_numpy(name, arguments, at);
  if (path.starts_with("builtins.")) return call_python_builtin(name, arguments, at);
  if (path.starts_with("warp.types.")) return TypeObject{composite_type(name, arguments, at)};
  if (path == "enum.auto" && arguments.size() == 0) return LibraryName{"enum.auto()"};
  if (path == "warp.static") return only_argument(arguments, at);
  if (path == "warp.grad") {
    if (Overloads* const* helpers = only_argument(arguments, at).as<Overloads*>()) return GradientOf{*helpers};
  }
  if (path == "warp.constant") {
    const Constant* value = only_argument(arguments, at).as<Constant>();
    const bool is_no_value = value != nullptr || arguments.positional[0].as<Collection>() != nullptr;
    if (value == nullptr || value->string() != nullptr)
      refuse(is_no_value ? reason::kTypeError : reason::kUnsupportedFeature, at,
             "wp.constant() takes a number, vector or matrix");
    return *value;
  }
  if (path == "warp.tile") {
    const auto bound = arguments.bind({"dtype", "shape", "storage"});
    if (!bound) refuse_evaluation(at);
    Type tile = tile_annotation((*bound)[0], (*bound)[1], at);
    tile.tile().shared =
        bound->back() != nullptr && apply_comparison(Operator::Equal, *bound->back(), python_string("shared"), at);
    return TypeObject{tile};
  }
  const Object* element = arguments.keyword("dtype");
  const Object* rank = arguments.keyword("ndim");
  // An annotation is an array with no data, and only its type counts.
  const auto is_known = [&](std::string_view key) {
    return key == "dtype" || key == "ndim" || (path == "warp.array" && (key == "device" || key == "requires_grad"));
  };
  if (element == nullptr || !arguments.positional.empty() ||
      !std::ranges::all_of(arguments.keywords | std::views::keys, is_known))
    refuse_evaluation(at);
  return TypeObject{array_type(path, element, rank, at)};
}

}  // namespace

Type array_type(std::string_view path, const Object* element, const Object* rank, const Node& at) {
  const bool indexed = path.starts_with("warp.indexedarray");
  if (!indexed && !path.starts_with("warp.array")) refuse_evaluation(at);
  const bool ranked_by_name = path.ends_with('d');
  const int dimensions = ranked_by_name    ? path[path.size() - 2] - '0'
                         : rank != nullptr ? small_integer(*rank, at, "ndim")
                                           : 1;
  const Type type = as_type(*element, at);
  if (dimensions < 1 || dimensions > 4 ||
      (ranked_by_name && rank != nullptr && small_integer(*rank, at, "ndim") != dimensions))
    refuse(reason::kTypeError, at, "an array has 1 to 4 dimensions");
  if (!type.is_numeric() && !type.is(TypeKind::Struct) && !type.is(TypeKind::Opaque))
    refuse(reason::kTypeError, at, "an array cannot hold this type");
  return indexed ? Type::indexed_array(type, dimensions) : Type::array(type, dimensions);
}

Object apply_call(const Object& callee, const EvaluatedArguments& arguments, const Node& at) {
  if (const auto* type = callee.as<TypeObject>()) return construct(*type, arguments, at);
  if (const auto* library = callee.as<LibraryName>()) return call_library(library->path, arguments, at);
  if (const auto* builtin = callee.as<const Builtin*>()) return call_warp_builtin((*builtin)->name, arguments, at);
  refuse_evaluation(at);
}

}  // namespace kgen::lower
