// Reading attributes, subscripts and slices.

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "extractor/lower/function_lowerer.h"
#include "language/native_types.h"

namespace kgen::lower {
namespace {

using PlaceKind = ir::Place::Kind;

bool is_integer_index(const Operand& index) { return index.type() != nullptr && index.type()->is_integer_scalar(); }
bool is_slice_index(const Operand& index) { return index.type() != nullptr && index.type()->is_opaque("slice"); }

}  // namespace

Operand FunctionLowerer::attribute(const Node& node, Operand object) {
  if (object.object != nullptr) {
    const auto* type = object.object->as<TypeObject>();
    if (auto member = type != nullptr ? type_attribute(type->type, node.text) : std::nullopt)
      return hold(std::move(*member));
    if (object.constant() != nullptr) refuse_evaluation(node);
    Object member = attribute_of(*object.object, node);
    const Constant* constant = member.as<Constant>();
    if (constant != nullptr && constant->string() == nullptr) return new_constant(without_enum(*constant));
    if (constant != nullptr || (member.as<const Builtin*>() != nullptr && !member.is_function()))
      refuse_evaluation(node);
    return hold(std::move(member));
  }
  Variable* variable = as_value(object);
  const Type& type = variable->type;
  if (variable->constant) {
    if (node.text != "value")
      warn("attribute_of_constant", "Warp ignores an attribute of a constant and uses the whole constant");
    return variable;
  }
  if (auto member = type_attribute(type, node.text)) return hold(std::move(*member));
  if (type.is(TypeKind::Vector) || type.is(TypeKind::Quaternion))
    return extract(variable, {component_index(type, node.text)});
  if (type.is(TypeKind::Transform) && node.text == "p") return call_builtin("transform_get_translation", {variable});
  if (type.is(TypeKind::Transform) && node.text == "q") return call_builtin("transform_get_rotation", {variable});
  if (type.is(TypeKind::Array) && node.text == "shape") return field_address(variable, "shape", Type::opaque("shape"));
  if (type.is(TypeKind::Array) && node.text == "ptr" && type.array_kind() != ArrayKind::Indexed)
    return field_address(variable, "data", Scalar::UInt64);
  if (const Type* field = find_field(type, node.text)) return field_address(variable, node.text, *field);
  fail(reason::kTypeError, fmt::format("{} has no attribute `{}`", python_name(type), node.text));
}

Variable* FunctionLowerer::field_address(Variable* object, std::string_view field, const Type& type) {
  Variable* result = new_variable(type, true);
  if (!object->type.is(TypeKind::Array)) result->origin = extend(place_of(object), PlaceKind::Field, {}, field);
  for (const ir::Place* place = result->origin; place != nullptr; place = place->parent) {
    if (place->kind != PlaceKind::Root && std::ranges::any_of(place->operands, &Variable::is_pointer)) {
      fail(reason::kTypeError,
           "Warp's C++ for a field of an element does not compile when the index comes straight from memory; name the "
           "index first");
    }
  }
  emit(ir::FieldAddress{result, object, field});
  return result;
}

Variable* FunctionLowerer::component_index(const Type& type, std::string_view letter) {
  const std::size_t index = std::string_view("xyzw").substr(0, type.rows()).find(letter);
  if (letter.size() != 1 || index == std::string_view::npos)
    fail(reason::kTypeError, fmt::format("{} has no attribute `{}`", python_name(type), letter));
  return new_constant(python_int(static_cast<long>(index)));
}

const ir::Place* FunctionLowerer::place_of(Variable* variable) {
  if (variable->is_pointer || (variable->origin != nullptr && variable->type.is(TypeKind::Array)))
    return variable->origin;
  const bool is_named =
      std::ranges::any_of(symbols_, [&](const Symbol& symbol) { return symbol.value.variable == variable; });
  return is_named ? &function_->places.emplace_back(ir::Place{PlaceKind::Root, nullptr, {variable}}) : variable->origin;
}

const ir::Place* FunctionLowerer::extend(const ir::Place* parent, PlaceKind kind, const Operands& indices,
                                         std::string_view field) {
  if (parent == nullptr) return nullptr;
  ir::Place& place = function_->places.emplace_back(ir::Place{kind, parent, {}, field});
  for (const Operand& index : indices) place.operands.push_back(as_value(index));
  return &place;
}

// Warp reads m[i][j] as m[i, j], and gives an array only as many of the indices as it has dimensions.
FunctionLowerer::Subscripted FunctionLowerer::subscripted(const Node& node) {
  std::vector<const Node*> chain;
  const Node* root = &node;
  for (; root->is(Kind::Subscript); root = root->children[0]) chain.insert(chain.begin(), root->children[1]);
  Subscripted access{value(*root)};
  const std::size_t rank = access.target->type.is(TypeKind::Array) ? access.target->type.rank() : 0;
  bool splits_evenly = false;
  for (const Node* const& group : chain) {
    const syntax::Nodes indices = group->is(Kind::Tuple) ? group->children : syntax::Nodes(&group, 1);
    access.indices.insert(access.indices.end(), indices.begin(), indices.end());
    splits_evenly |= access.indices.size() == rank;
  }
  if (access.target->type.is(TypeKind::Tile) && chain.size() > 1 &&
      std::ranges::any_of(access.indices, [](const Node* index) { return index->is(Kind::Slice); })) {
    fail(reason::kUnsupportedFeature, "kgen does not support a chain of subscripts that slices a tile");
  }
  if (rank == 0 || access.indices.size() <= rank) return access;
  if (!splits_evenly)
    fail(reason::kTypeError, fmt::format("too many indices for {}", python_name(access.target->type)));
  const std::vector<const Node*> rest(access.indices.begin() + static_cast<long>(rank), access.indices.end());
  access.indices.resize(rank);
  Variable* element = index_into(access.target, indices_of(access));
  if (element->type.is(TypeKind::Array))
    fail(reason::kUnsupportedFeature, "kgen does not support a subscript straight after a slice");
  return {element, rest};
}

Operands FunctionLowerer::indices_of(const Subscripted& access) {
  const Type& type = access.target->type;
  Operands indices;
  for (const Node* node : access.indices) {
    if (type.is(TypeKind::Tile)) {
      indices.push_back(tile_index(*node, type, indices.size()));
      continue;
    }
    if (!node->is(Kind::Slice) || !type.is_composite()) {
      indices.push_back(expression(*node));
      continue;
    }
    const SliceBounds bounds = constant_slice(*node, indices.empty() ? type.rows() : type.columns());
    Variable* slice =
        make_slice({hold(python_int(bounds.start)), hold(python_int(bounds.stop)), hold(python_int(bounds.step))});
    slices_[slice] = bounds;
    indices.emplace_back(slice);
  }
  return indices;
}

Variable* FunctionLowerer::index_into(Variable* target, const Operands& indices) {
  if (target->type.is(TypeKind::Tile)) return index_tile(target, indices);
  return target->type.is(TypeKind::Array) ? index_array(target, indices) : extract(target, indices);
}

Variable* FunctionLowerer::index_array(Variable* array, const Operands& indices) {
  const Type& type = array->type;
  for (const Operand& index : indices) as_value(index);
  const int integers = static_cast<int>(std::ranges::count_if(indices, is_integer_index));
  if (indices.empty() || integers + std::ranges::count_if(indices, is_slice_index) != std::ssize(indices)) {
    fail(reason::kTypeError, "an array's index must be an integer or a slice");
  }
  const int rank = type.rank() - integers;
  const Type result_type = rank == 0                                 ? type.element()
                           : type.array_kind() == ArrayKind::Indexed ? Type::indexed_array(type.element(), rank)
                                                                     : Type::array(type.element(), rank);

  Variable* result = emit_call({ir::native(rank == 0 ? "address" : "view")}, result_type, joined(array, indices));
  result->is_pointer = rank == 0;
  if (!type.element().is_numeric())
    result->origin = extend(place_of(array), rank == 0 ? PlaceKind::Element : PlaceKind::View, indices);
  return result;
}

Variable* FunctionLowerer::extract(Variable* target, const Operands& indices) {
  const Type& type = target->type;
  ir::Call call{ir::native("extract")};
  if (type.is(TypeKind::Tuple) && indices.size() == 1) {
    const int index = constant_int(as_value(indices[0]), "a tuple's index");
    if (index < 0 || index >= std::ssize(type.members())) fail(reason::kTypeError, "the tuple has no such member");
    call.template_arguments = {long{index}};
    return emit_call(std::move(call), type.members()[index], {target});
  }
  const bool is_extent = type.is_opaque("shape") && indices.size() == 1 && indices[0].type() != nullptr &&
                         *indices[0].type() == Scalar::Int32;
  const Type result = is_extent ? Scalar::Int32 : part_type(type, indices, call.template_arguments);

  return emit_call(std::move(call), result, joined(target, indices));
}

// The type of composite[indices]. Where one of them is a slice, Warp passes the part's shape as template arguments.
Type FunctionLowerer::part_type(const Type& whole, const Operands& indices,
                                std::vector<ir::TemplateArgument>& slice_shape) {
  const std::size_t rank = whole.is(TypeKind::Matrix) ? 2 : 1;
  if (!whole.is_composite() || indices.empty() || indices.size() > rank)
    fail(reason::kTypeError, fmt::format("{} cannot be indexed in this way", python_name(whole)));
  std::vector<int> shape;
  for (const Operand& index : indices) {
    if (is_integer_index(index)) continue;
    const auto slice = slices_.find(index.variable);
    if (slice == slices_.end()) fail(reason::kTypeError, "an index must be an integer or a constant slice");
    shape.push_back(slice->second.count());
    if (shape.back() == 0) fail(reason::kUnsupportedFeature, "kgen does not support an empty slice");
  }
  const bool has_slice = !shape.empty();
  if (indices.size() < rank) shape.push_back(whole.columns());
  if (has_slice) slice_shape.assign(shape.begin(), shape.end());
  if (shape.empty()) return whole.scalar();
  return shape.size() == 1 ? Type::vector(shape[0], whole.scalar()) : Type::matrix(shape[0], shape[1], whole.scalar());
}

FunctionLowerer::SliceBounds FunctionLowerer::SliceBounds::within(int length, std::optional<int> start,
                                                                  std::optional<int> stop, int step) {
  const int low = step > 0 ? 0 : -1;
  const int high = length + low;
  const auto place = [&](std::optional<int> given, int omitted) {
    return given ? std::clamp(*given < 0 ? *given + length : *given, low, high) : omitted;
  };
  return {place(start, step > 0 ? low : high), place(stop, step > 0 ? high : low), step};
}

int FunctionLowerer::SliceBounds::count() const {
  const long span = step > 0 ? long{stop} - start : long{start} - stop;
  return span > 0 ? static_cast<int>(1 + (span - 1) / std::abs(long{step})) : 0;
}

FunctionLowerer::SliceBounds FunctionLowerer::constant_slice(const Node& slice, int length) {
  const auto part = [&](int child) {
    return slice.children[child] != nullptr
               ? std::optional(constant_int(value(slice[child]), "each part of this slice"))
               : std::nullopt;
  };
  const int step = part(2).value_or(1);
  if (step == 0) fail(reason::kTypeError, "the step of a slice is zero");
  const std::optional<int> start = part(0);
  return SliceBounds::within(length, start, part(1), step);
}

Variable* FunctionLowerer::make_slice(const Operands& bounds) {
  for (const Operand& bound : bounds) {
    if (bound.type() == nullptr || *bound.type() != Scalar::Int32)
      fail(reason::kTypeError, "a slice's bounds must be of type int");
  }
  return emit_call({ir::native("slice_t")}, Type::opaque("slice"), bounds);
}

// Warp marks an omitted bound with the opposite end of the range of int.
Variable* FunctionLowerer::array_slice(const Node& slice) {
  constexpr long kOmitted[] = {std::numeric_limits<int>::max(), std::numeric_limits<int>::min(), 1};
  Operands bounds;
  for (const Node* bound : slice.children)
    bounds.push_back(bound != nullptr ? expression(*bound) : hold(python_int(kOmitted[bounds.size()])));
  if (bounds[2].constant() != nullptr && !is_true(*bounds[2].constant()))
    fail(reason::kTypeError, "the step of a slice is zero");
  return make_slice(bounds);
}

// *vector, or *vector[1:3].
void FunctionLowerer::unpack_starred(const Node& node, Operands& into) {
  const bool sliced = node.is(Kind::Subscript) && node[1].is(Kind::Slice);
  Variable* target = value(sliced ? node[0] : node);
  if (!target->type.is_composite())
    fail(reason::kUnsupportedFeature, "kgen supports * on vectors, matrices, quaternions and transforms only");
  const auto [start, stop, step] =
      sliced ? constant_slice(node[1], target->type.rows()) : SliceBounds{0, target->type.rows(), 1};
  const std::size_t before = into.size();
  for (long index = start; step > 0 ? index < stop : index > stop; index += step)
    into.emplace_back(extract(target, {new_constant(python_int(index))}));
  if (into.size() == before) fail(reason::kTypeError, "this unpacks to nothing");
}

}  // namespace kgen::lower
