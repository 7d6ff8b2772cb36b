#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "extractor/lower/tile_call.h"
#include "extractor/lower/tile_numbers.h"
#include "support/ranges.h"

namespace kgen::lower {

namespace {

class TileBuiltin : TileCall {
 public:
  using TileCall::TileCall;

  Operand lower() {
    require(arguments_.expected_results == 0);
    if (is("tile_zeros") || is("tile_ones") || is("tile_empty") || is("tile_full")) return filled();
    if (is("tile_from_thread")) return from_thread();
    if (name_.starts_with("tile_rand")) return random();
    if (is("tile_arange")) return arange();
    if (is("tile")) return gather_threads();
    if (is("untile")) return scatter_to_threads();
    if (name_.starts_with("tile_load")) return load();
    if (name_.starts_with("tile_store") || name_.starts_with("tile_atomic_add")) return store();
    if (is("tile_view")) return view();
    if (is("tile_squeeze")) return squeeze();
    if (is("tile_reshape")) return reshape();
    if (is("tile_transpose")) return transpose();
    if (is("tile_broadcast")) return broadcast();
    if (is("tile_astype")) return convert();
    if (is("tile_assign")) return assign();
    if (is("tile_extract") || name_.starts_with("tile_scatter")) return access_element();
    if (is("tile_dot") || is("tile_axpy") || is("tile_sort")) return combine();
    if (name_.starts_with("tile_scan")) return scan();
    if (is("tile_map")) return map();
    return name_.find("query") != std::string_view::npos ? next_hits() : reduce();
  }

 private:
  Operand filled() {
    takes({"shape", is("tile_full") ? "value" : "", "dtype", "storage"});
    const Operand* dtype = find("dtype");
    const bool may_omit = context_.rules.tile_dtypes_optional;
    require(dtype != nullptr || is("tile_zeros") || is("tile_empty") || may_omit);
    const bool follows_value = may_omit && is("tile_full");
    const Type element = dtype != nullptr ? type_argument(context_, dtype)
                         : follows_value  ? *value("value").type()
                                          : Scalar::Float32;
    require(!follows_value || value("value").type()->is(TypeKind::Scalar) || *value("value").type() == element);
    const bool python_spelling =
        !follows_value && (dtype == nullptr || dtype->object->as<TypeObject>()->is_python_builtin);
    call_.template_arguments = {python_spelling ? ir::TemplateArgument(python_name(element)) : element};
    const Type result = requested_tile(element);
    add_shape(result);
    return emit(result, is("tile_full") ? Operands{value("value")} : Operands());
  }

  Operand from_thread() {
    takes({"shape", "value", "thread_idx", "storage"});
    const Type result = requested_tile(*value("value").type());
    call_.template_arguments = {result.element()};
    add_shape(result);
    return emit(result, {value("value"), value("thread_idx", Scalar::Int32)});
  }

  Constant random_bound(std::string_view name, const Type& element) const {
    const Constant* bound = value(name, element).constant();
    require(bound != nullptr && bound->origin == Constant::Origin::Python);
    if (!context_.rules.tile_bounds_are_cast || element == Scalar::Int32) return *bound;
    return python_constant(rounded_to(element.scalar(), to_double(*bound->number())));
  }

  Operand random() {
    const bool bounded = arguments_.find(3, "max") != nullptr;
    takes({"shape", "rng", bounded ? "min" : "", bounded ? "max" : "", "storage"});
    const Type result = requested_tile(is("tile_randi") ? Scalar::Int32 : Scalar::Float32);
    Operands arguments = {value("rng", Scalar::UInt32)};
    if (bounded) {
      const Constant low = random_bound("min", result.element());
      const Constant high = random_bound("max", result.element());
      require(!context_.rules.tile_bounds_are_cast || to_double(*low.number()) < to_double(*high.number()));
      arguments.insert(arguments.end(), {context_.hold(low), context_.hold(high)});
    }
    add_shape(result);
    return emit(result, arguments);
  }

  Operand arange() {
    const Operand* dtype = arguments_.keyword("dtype");
    const Operand* storage = arguments_.keyword("storage");
    Operands bounds = arguments_.positional;
    require(!bounds.empty() && bounds.size() <= 3 &&
            arguments_.keywords.size() == (dtype != nullptr ? 1U : 0U) + (storage != nullptr ? 1U : 0U));
    const Type element = dtype != nullptr ? type_argument(context_, dtype) : Scalar::Float32;
    require(element.is(TypeKind::Scalar) && element != Scalar::Bool);
    if (bounds.size() == 1) bounds.insert(bounds.begin(), context_.hold(Constant{element, ir::Number(Integer{0})}));
    if (bounds.size() == 2) bounds.push_back(context_.hold(Constant{element, ir::Number(Integer{1})}));
    std::vector<ir::Number> numbers;
    for (Operand& bound : bounds) {
      require(bound.constant() != nullptr);
      const bool is_cast = context_.rules.tile_bounds_are_cast;
      const Constant& given = *bound.constant();
      require(!is_cast || (given.number() != nullptr && given.type != Scalar::Bool));
      numbers.push_back(is_cast ? *given.number() : plain_number(given, *context_.at));
      // Warp counts with Python's integers, which a double would round.
      if (is_float(element.scalar()) && std::holds_alternative<Integer>(numbers.back()) &&
          std::abs(to_double(numbers.back())) >= 0x1p53)
        context_.fail(reason::kUnsupportedFeature,
                      "kgen does not support an integer bound past 2^53 in a range of floats");
      if (is_cast && given.type != element)
        bound = context_.hold(Constant{element, given.value, Constant::Origin::WarpScalar});
    }
    const double count = context_.rules.tile_bounds_are_cast
                             ? arange_length(numbers, element.scalar())
                             : (to_double(numbers[1]) - to_double(numbers[0])) / to_double(numbers[2]);
    require(count >= 1 && count < 1e9);
    const Type result = new_tile(element, {static_cast<int>(count)}, wants_shared(storage));
    call_.template_arguments = {element};
    add_shape(result);
    return emit(result, bounds);
  }

  // One value from each thread; a vector or matrix is spread over the leading dimensions.
  Operand gather_threads() {
    takes({"x", "preserve_type"});
    Variable* source = context_.as_value(value("x"));
    const Type& type = source->type;
    const int threads = context_.module.block_size;
    if (source->is_pointer)
      context_.fail(reason::kTypeError, "Warp cannot make a tile straight from memory; name the value first");
    if (flag("preserve_type", false) || !type.is_composite() || type.is(TypeKind::Transform)) {
      call_.template_arguments = {type};
      return emit(new_tile(type, {threads}), {source});
    }
    const Type scalar = type.scalar();
    if (type.is(TypeKind::Matrix)) {
      call_.template_arguments = {long{type.rows()}, long{type.columns()}, scalar};
      return emit(new_tile(scalar, {type.rows(), type.columns(), threads}), {source});
    }
    call_.template_arguments = {scalar, long{type.rows()}};
    return emit(new_tile(scalar, {type.rows(), threads}), {source});
  }

  Operand scatter_to_threads() {
    takes({"a"});
    const TileType& source = tile("a");
    const std::vector<int>& shape = source.shape;
    require(shape.back() == context_.module.block_size && shape.size() <= 3 &&
            (shape.size() == 1 || source.element.is(TypeKind::Scalar)));
    const Scalar scalar = source.element.scalar();
    return emit(shape.size() == 1   ? source.element
                : shape.size() == 2 ? Type::vector(shape[0], scalar)
                                    : Type::matrix(shape[0], shape[1], scalar),
                {value("a")});
  }

  // The array, then the index tile and its axis where there is one, then the offset.
  Operands array_arguments(const Type& moved) {
    Variable* array = variable("a", TypeKind::Array);
    const std::vector<int>& shape = moved.tile().shape;
    require(array->type.array_kind() != ArrayKind::Indexed && array->type.element() == moved.element() &&
            array->type.rank() == std::ssize(shape));
    Operands arguments = {array};
    if (name_.ends_with("indexed")) {
      const Operand axis = find("axis") != nullptr ? value("axis") : context_.hold(python_int(0));
      const int along = constant_int(context_, axis, "axis");
      require(along >= 0 && along < std::ssize(shape) && tile("indices").element == Scalar::Int32 &&
              tile("indices").shape == std::vector{shape[along]});
      require(find("offset") == nullptr || is_tuple("offset"));
      tile("indices").shared = true;
      arguments.insert(arguments.end(), {value("indices"), axis});
    }
    std::ranges::copy(offset(shape.size()), std::back_inserter(arguments));
    return arguments;
  }

  Operand load() {
    const bool indexed = is("tile_load_indexed");
    indexed ? takes({"a", "indices", "shape", "offset", "axis", "storage"})
            : takes({"a", "shape", "offset", "storage", "bounds_check", "aligned"});
    require((find("offset") == nullptr || is_tuple("offset") == is_tuple("shape")) && (!indexed || is_tuple("shape")));
    const Type result = requested_tile(variable("a", TypeKind::Array)->type.element());
    if (!indexed) {
      call_.template_arguments = {result.element()};
      add_flag(flag("bounds_check", true));
      add_flag(flag("aligned", false) && result.tile().shared);
    }
    add_shape(result);
    return emit(result, array_arguments(result));
  }

  Operand store() {
    const bool indexed = name_.ends_with("indexed");
    const bool atomic = name_.starts_with("tile_atomic");
    indexed ? takes({"a", "indices", "t", "offset", "axis"})
            : takes({"a", "t", "offset", "bounds_check", atomic ? "" : "aligned"});
    Variable* source = variable("t", TypeKind::Tile);
    Operands arguments = array_arguments(source->type);
    arguments.emplace_back(source);
    const TileType& stored = source->type.tile();
    require(!atomic || size_in_bytes(stored.element.scalar()) >= 4 || is_float(stored.element.scalar()));
    if (!indexed) {
      call_.template_arguments = {stored.element};
      add_flag(flag("bounds_check", true));
      if (!atomic) add_flag(flag("aligned", false) && stored.shared);
    }
    ++context_.memory_writes;
    return emit(atomic ? new_tile(stored.element, stored.shape, stored.shared) : Type(), arguments);
  }

  Operand alias(std::string_view source, TileType type) {
    return emit_tile_alias(context_, name_, variable(source, TypeKind::Tile), std::move(type), {});
  }

  Operand view() {
    takes({"t", "offset", "shape"});
    require(is_tuple("offset") && (find("shape") == nullptr || is_tuple("shape")));
    return tile_view(context_, variable("t", TypeKind::Tile), tuple_members(context_, *find("offset")), find("shape"));
  }

  Operand squeeze() {
    takes({"t", "axis"});
    const TileType& source = tile("t");
    const int rank = static_cast<int>(source.shape.size());
    require(find("axis") == nullptr || is_tuple("axis"));
    std::vector<int> axes = find("axis") != nullptr ? constants("axis") : std::vector<int>();
    for (int& axis : axes) {
      if (axis < 0) axis += rank;
      require(axis >= 0 && axis < rank && source.shape[axis] == 1);
    }
    TileType result{.element = source.element, .column_major = source.column_major};
    for (int axis = 0; axis < rank; ++axis) {
      if (find("axis") != nullptr ? contains(axes, axis) : source.shape[axis] == 1) continue;
      result.shape.push_back(source.shape[axis]);
      result.strides.push_back(source.strides[axis]);
    }
    return alias("t", std::move(result));
  }

  Operand reshape() {
    takes({"t", "shape"});
    TileType dense = tile("t");
    if (dense.column_major) {
      std::ranges::reverse(dense.shape);
      std::ranges::reverse(dense.strides);
    }
    require(is_tuple("shape") && dense.strides == new_tile(dense.element, dense.shape).tile().strides);
    const auto size_of = [&](const std::vector<int>& shape) {
      return shape[0] * new_tile(dense.element, shape).tile().strides[0];
    };
    std::vector<int> shape = constants("shape");
    if (const auto open = std::ranges::find(shape, -1); open != shape.end()) {
      *open = 1;
      *open = size_of(dense.shape) / size_of(shape);
    }
    TileType result = new_tile(dense.element, shape).tile();
    require(size_of(shape) == size_of(dense.shape));
    result.column_major = dense.column_major;
    return alias("t", std::move(result));
  }

  Operand transpose() {
    takes({"a"});
    TileType result = tile("a");
    std::ranges::reverse(result.shape);
    std::ranges::reverse(result.strides);
    result.column_major = !result.column_major;
    return alias("a", std::move(result));
  }

  Operand broadcast() {
    takes({"a", "shape"});
    const TileType& source = tile("a");
    TileType result{source.element, constants("shape")};
    require(is_tuple("shape") && result.shape.size() >= source.shape.size());
    result.strides.resize(result.shape.size() - source.shape.size());
    for (std::size_t axis = 0; axis < source.shape.size(); ++axis) {
      require(source.shape[axis] == 1 || source.shape[axis] == result.shape[result.strides.size()]);
      result.strides.push_back(source.shape[axis] == 1 ? 0 : source.strides[axis]);
    }
    return alias("a", std::move(result));
  }

  Operand convert() {
    takes({"t", "dtype"});
    const Type element = type_argument(context_, find("dtype"));
    require(element.is(TypeKind::Scalar) && tile("t").element.is(TypeKind::Scalar) && element != Scalar::Bool &&
            tile("t").element != Scalar::Bool);
    // A type of its own, which stays in registers even if the result moves to shared memory later.
    call_.template_arguments = {new_tile(element, tile("t").shape)};
    return emit(new_tile(element, tile("t").shape), {value("t")});
  }

  Operand assign() {
    takes({"dst", "src", "offset"});
    const std::vector<int>& shape = tile("dst").shape;
    require(tile("src").shape.size() == shape.size() &&
            (find("offset") != nullptr ? is_tuple("offset")
                                       : std::ranges::equal(tile("src").shape, shape, std::less_equal())));
    tile("dst").shared = true;
    Operands arguments = offset(shape.size());
    arguments.insert(arguments.begin(), {value("dst"), value("src")});
    return emit({}, arguments);
  }

  Operand access_element() {
    const Operands& given = arguments_.positional;
    require(!given.empty() && given[0].is(TypeKind::Tile));
    if (is("tile_extract")) {
      require(arguments_.keywords.empty());
      return tile_element(context_, given[0].variable, {given.begin() + 1, given.end()});
    }
    const std::size_t rank = given[0].type()->tile().shape.size();
    takes({"a", "i", rank > 1 ? "j" : "", rank > 2 ? "k" : "", rank > 3 ? "l" : "", "value", "has_value",
           is("tile_scatter_add") ? "atomic" : ""});
    Operands indices;
    for (std::size_t axis = 1; axis <= rank; ++axis) indices.push_back(value(names_[axis]));
    Operands arguments =
        joined(given[0].variable, indices, value("value", tile_part_type(context_, given[0].variable, indices)));
    arguments.push_back(value("has_value", Scalar::Bool));
    if (!flag("atomic", true)) add_flag(false);
    return emit({}, arguments);
  }

  Operand combine() {
    if (is("tile_dot")) {
      takes({"a", "b"});
      return emit(new_tile(tile("a").element.scalar(), {1}), {value("a"), value("b", *value("a").type())});
    }
    if (is("tile_axpy")) {
      takes({"alpha", "src", "dest"});
      return emit({},
                  {value("alpha", tile("dest").element.scalar()), value("src", *value("dest").type()), value("dest")});
    }
    takes({"keys", "values"});
    const Type& key = tile("keys").element;
    require(key.is(TypeKind::Scalar) && size_in_bytes(key.scalar()) >= 4 && key != Scalar::Float64 &&
            tile("keys").shape == tile("values").shape);
    tile("keys").shared = tile("values").shared = true;
    return emit({}, {value("keys"), value("values")});
  }

  Operand scan() {
    takes({"a"});
    const TileType& source = tile("a");
    require(source.element.is(TypeKind::Scalar) && size_in_bytes(source.element.scalar()) == 4);
    return emit(new_tile(source.element, source.shape), {value("a")});
  }

  Operand next_hits() {
    takes({"query"});
    const bool is_mesh = name_.find("mesh") != std::string_view::npos;
    call_.callee.name = is_mesh ? "tile_mesh_query_aabb_next" : "tile_bvh_query_next";
    return emit(new_tile(Scalar::Int32, {context_.module.block_size}),
                {value("query", Type::opaque(is_mesh ? "MeshQueryAABBTiled" : "BvhQueryTiled"))});
  }

  // Names the function that the tile applies, and returns what it gives for elements of these types.
  Type set_operation(const Operand* function, const std::vector<Type>& elements) {
    require(function != nullptr && function->object != nullptr && function->object->is_function());
    if (const auto* builtin = function->object->as<const Builtin*>()) {
      const auto result = builtin_result(**builtin, elements);
      require(result && (*builtin)->overloads[0].native_name == (*builtin)->name && elements.size() <= 3);
      call_.operation = fmt::format("wp::{}", (*builtin)->name);
      return *result;
    }
    Overloads& overloads = *helpers_of(*function->object, context_.module.program, *context_.at);
    std::deque<Variable> samples;
    Arguments arguments;
    for (const Type& element : elements) arguments.positional.emplace_back(&samples.emplace_back(Variable{element}));
    Definition* helper = select_helper(context_, overloads, arguments);
    require(helper != nullptr && helper->parameters.size() == elements.size());
    // tile_reduce passes the first definition of the name, whatever its types. tile_map lowers a helper with no
    // declared result twice, which loses the first line marker of one written on a single line.
    const bool is_first = overloads.generic.empty() && helper == overloads.concrete[0];
    if ((is("tile_reduce") && !is_first) || helper->node->location.line == helper->node->last_line) {
      context_.fail(reason::kUnsupportedFeature, "kgen does not support this helper as a tile's operation");
    }
    call_.callee.helper = &lowered_helper(context_, *helper);
    context_.helper_shared_bytes = std::max(context_.helper_shared_bytes, call_.callee.helper->shared_bytes);
    call_.operation = helper->native_name;
    require(helper->results.size() == 1);
    return helper->results[0];
  }

  Operand reduce() {
    const bool has_axis = is("tile_reduce") || is("tile_sum");
    takes({is("tile_reduce") ? "op" : "", "a", has_axis ? "axis" : ""});
    TileType& source = tile("a");
    if (is("tile_reduce")) set_operation(find("op"), {source.element, source.element});
    require(source.element.is(TypeKind::Scalar) || is("tile_sum") || (is("tile_reduce") && find("axis") == nullptr));
    if (find("axis") == nullptr)
      return emit(new_tile(name_.starts_with("tile_arg") ? Scalar::Int32 : source.element, {1}), {value("a")});
    const int axis = constant_int(context_, value("axis"), "axis");
    require(axis >= 0 && axis < std::ssize(source.shape));
    source.shared = true;
    std::vector<int> shape = source.shape;
    shape.erase(shape.begin() + axis);
    const Type result = new_tile(source.element, shape.empty() ? std::vector{1} : shape);
    if (is("tile_sum")) {
      if (context_.rules.tile_axis_reductions) call_.callee.name = "tile_sum_axis";
      call_.template_arguments = {long{axis}};
      return emit(result, {value("a")});
    }
    call_.callee.name = "tile_reduce_axis";
    Operands arguments = {value("a"), value("axis")};
    if (context_.rules.tile_axis_reductions) {
      const auto* builtin = find("op")->object->as<const Builtin*>();
      const auto identity = builtin != nullptr ? identity_of((*builtin)->name, source.element.scalar()) : std::nullopt;
      arguments.push_back(
          context_.hold(Constant{source.element, identity.value_or(Integer{0}), Constant::Origin::WarpScalar}));
      arguments.push_back(context_.hold(python_constant(identity.has_value())));
    }
    return emit(result, arguments);
  }

  Operand map() {
    const Operands& given = arguments_.positional;
    require(arguments_.keywords.empty() && given.size() >= 2 && given[1].is(TypeKind::Tile));
    const Operands inputs(given.begin() + 1, given.end());
    const std::vector<int>& shape = inputs[0].type()->tile().shape;
    std::vector<Type> elements;
    for (const Operand& input : inputs) {
      const Type& type = context_.as_value(input)->type;
      require(type.is(TypeKind::Tile) ? type.tile().shape == shape
                                      : is_mappable(type) && (!input.variable->is_pointer || inputs.size() <= 2));
      elements.push_back(type.is(TypeKind::Tile) ? type.element() : type);
    }
    const Type element = set_operation(given.data(), elements);
    require(is_mappable(element));
    if (inputs.size() <= 2) call_.callee.name = inputs.size() == 1 ? "tile_unary_map" : "tile_binary_map";
    return emit(new_tile(element, shape), inputs);
  }

  static bool is_mappable(const Type& type) {
    return (type.is(TypeKind::Scalar) && type != Scalar::Bool) || type.is(TypeKind::Vector) ||
           type.is(TypeKind::Matrix);
  }
};

}  // namespace

Operand call_tile_builtin(Context& context, std::string_view name, const Arguments& arguments) {
  if (const auto result = call_tile_algebra(context, name, arguments)) return *result;
  return TileBuiltin(context, name, arguments).lower();
}

}  // namespace kgen::lower
