#include <algorithm>
#include <limits>

#include "extractor/lower/handlers.h"
#include "language/native_types.h"

namespace kgen::lower {
namespace {

using PlaceKind = ir::Place::Kind;

bool is_integer_index(const Operand& index) { return index.type() != nullptr && index.type()->is_integer_scalar(); }
bool is_slice_index(const Operand& index) { return index.type() != nullptr && index.type()->is_opaque("slice"); }

Variable* index_array(Context& context, Variable* array, Operands indices) {
  const Type& type = array->type;
  for (const Operand& index : indices) context.as_value(index);
  const int integers = static_cast<int>(std::ranges::count_if(indices, is_integer_index));
  if (indices.empty() || integers + std::ranges::count_if(indices, is_slice_index) != std::ssize(indices)) {
    context.fail(reason::kTypeError, "an array's index must be an integer or a slice");
  }
  const int rank = type.rank() - integers;
  const Type result_type = rank == 0                                 ? type.element()
                           : type.array_kind() == ArrayKind::Indexed ? Type::indexed_array(type.element(), rank)
                                                                     : Type::array(type.element(), rank);

  if (context.rules.loads_indices_first) indices = load_all(context, std::move(indices));
  const bool names_array = rank == 0 && context.rules.loads_name_array;
  Variable* source = names_array ? emit_load(context, array) : array;
  Variable* result =
      emit_call(context, {ir::native(rank == 0 ? "address" : "view")}, result_type, joined(source, indices));
  result->is_pointer = rank == 0;
  if (names_array) result->array = source;
  if (rank > 0 || !type.element().is_numeric())
    result->origin =
        extend_place(context, place_of(context, array), rank == 0 ? PlaceKind::Element : PlaceKind::View, indices);
  return result;
}

SliceBounds constant_slice(Context& context, const Node& slice, int length) {
  const auto part = [&](int child) {
    return slice.children[child] != nullptr
               ? std::optional(constant_int(context, lower_value(context, slice[child]), "each part of this slice"))
               : std::nullopt;
  };
  const int step = part(2).value_or(1);
  if (step == 0) context.fail(reason::kTypeError, "the step of a slice is zero");
  const std::optional<int> start = part(0);
  return SliceBounds::within(length, start, part(1), step);
}

}  // namespace

Operand lower_attribute(Context& context, const Node& node, Operand object) {
  if (object.object != nullptr) {
    const auto* type = object.object->as<TypeObject>();
    if (auto member = type != nullptr ? type_attribute(type->type, node.text) : std::nullopt)
      return context.hold(std::move(*member));
    if (object.constant() != nullptr) refuse_evaluation(node);
    Object member = attribute_of(*object.object, node, *context.globals.dialect);
    if (member.as<Collection>() != nullptr)
      context.fail(reason::kUnsupportedFeature, "a kernel can use `{}` only inside wp.static()", node.text);
    const Constant* constant = member.as<Constant>();
    // The value of a plain enum's member stays Python's until something takes it.
    const auto* owner = object.object->as<Class>();
    if (constant != nullptr && owner != nullptr && owner->members->contains("_value_"))
      return context.hold(std::move(member));
    if (constant != nullptr && constant->string() == nullptr) return context.new_constant(without_enum(*constant));
    if (constant != nullptr || (member.as<const Builtin*>() != nullptr && !member.is_function()))
      refuse_evaluation(node);
    return context.hold(std::move(member));
  }
  Variable* variable = context.as_value(object);
  const Type& type = variable->type;
  if (variable->constant && !(context.rules.constants_have_components && type.is_composite())) {
    if (node.text != "value")
      context.warn("attribute_of_constant", "Warp ignores an attribute of a constant and uses the whole constant");
    return variable;
  }
  if (auto member = type_attribute(type, node.text)) return context.hold(std::move(*member));
  if (type.is(TypeKind::Vector) || type.is(TypeKind::Quaternion))
    return emit_extract(context, variable, {component_index(context, type, node.text)});
  if (type.is(TypeKind::Transform) && node.text == "p")
    return call_builtin(context, "transform_get_translation", {variable});
  if (type.is(TypeKind::Transform) && node.text == "q")
    return call_builtin(context, "transform_get_rotation", {variable});
  if (type.is(TypeKind::Array) && node.text == "shape")
    return field_address(context, variable, "shape", Type::opaque("shape"));
  if (type.is(TypeKind::Array) && node.text == "ptr" && type.array_kind() != ArrayKind::Indexed)
    return field_address(context, variable, "data", Scalar::UInt64);
  if (const Type* field = find_field(type, node.text)) return field_address(context, variable, node.text, *field);
  context.fail(reason::kTypeError, "{} has no attribute `{}`", python_name(type), node.text);
}

Variable* field_address(Context& context, Variable* object, std::string_view field, const Type& type) {
  Variable* result = context.new_variable(type, true);
  if (!object->type.is(TypeKind::Array))
    result->origin = extend_place(context, place_of(context, object), PlaceKind::Field, {}, field);
  for (const ir::Place* place = result->origin; place != nullptr; place = place->parent) {
    if (place->kind != PlaceKind::Root && std::ranges::any_of(place->operands, &Variable::is_pointer)) {
      context.fail(
          reason::kTypeError,
          "Warp's C++ for a field of an element does not compile when the index comes straight from memory; name the "
          "index first");
    }
  }
  result->is_in_temporary = object->is_in_temporary || (!object->is_pointer && !context.is_named(object));
  context.emit(ir::FieldAddress{result, object, field});
  return result;
}

Variable* component_index(Context& context, const Type& type, std::string_view letter) {
  const std::size_t index = std::string_view("xyzw").substr(0, type.rows()).find(letter);
  if (letter.size() != 1 || index == std::string_view::npos)
    context.fail(reason::kTypeError, "{} has no attribute `{}`", python_name(type), letter);
  return context.new_constant(python_int(static_cast<long>(index)));
}

const ir::Place* place_of(Context& context, Variable* variable) {
  if (variable->is_pointer || (variable->origin != nullptr && variable->type.is(TypeKind::Array)))
    return variable->origin;
  return context.is_named(variable)
             ? &context.function.places.emplace_back(ir::Place{PlaceKind::Root, nullptr, {variable}})
             : variable->origin;
}

const ir::Place* extend_place(Context& context, const ir::Place* parent, ir::Place::Kind kind, const Operands& indices,
                              std::string_view field) {
  if (parent == nullptr) return nullptr;
  ir::Place& place = context.function.places.emplace_back(ir::Place{kind, parent, {}, field});
  for (const Operand& index : indices) place.operands.push_back(context.as_value(index));
  return &place;
}

Subscripted lower_subscript_chain(Context& context, const Node& node, Use use) {
  std::vector<const Node*> chain;
  const Node* root = &node;
  for (; root->is(Kind::Subscript) && !is_adjoint_subscript(*root); root = root->children[0])
    chain.insert(chain.begin(), root->children[1]);
  Subscripted access{
      context.as_value(use == Use::Write ? lower_target(context, *root) : lower_expression(context, *root))};
  const std::size_t rank = access.target->type.is(TypeKind::Array) ? access.target->type.rank() : 0;
  bool splits_evenly = false;
  for (const Node* const& group : chain) {
    const syntax::Nodes indices = group->is(Kind::Tuple) ? group->children : syntax::Nodes(&group, 1);
    access.indices.insert(access.indices.end(), indices.begin(), indices.end());
    splits_evenly |= access.indices.size() == rank;
  }
  if (access.target->type.is(TypeKind::Tile) && chain.size() > 1 &&
      std::ranges::any_of(access.indices, [](const Node* index) { return index->is(Kind::Slice); })) {
    context.fail(reason::kUnsupportedFeature, "kgen does not support a chain of subscripts that slices a tile");
  }
  if (rank == 0 || access.indices.size() <= rank) return access;
  if (!splits_evenly) context.fail(reason::kTypeError, "too many indices for {}", python_name(access.target->type));
  const std::vector<const Node*> rest(access.indices.begin() + static_cast<long>(rank), access.indices.end());
  access.indices.resize(rank);
  const Operands indices = lower_indices(context, access);
  Variable* element =
      use == Use::Write ? index_target(context, access.target, indices) : index_into(context, access.target, indices);
  if (element->type.is(TypeKind::Array))
    context.fail(reason::kUnsupportedFeature, "kgen does not support a subscript straight after a slice");
  return {element, rest};
}

Operands lower_indices(Context& context, const Subscripted& access) {
  const Type& type = access.target->type;
  Operands indices;
  for (const Node* node : access.indices) {
    if (type.is(TypeKind::Tile)) {
      indices.push_back(tile_index(context, *node, type, indices.size()));
      continue;
    }
    if (!node->is(Kind::Slice) || !type.is_composite()) {
      indices.push_back(lower_expression(context, *node));
      continue;
    }
    const SliceBounds bounds = constant_slice(context, *node, indices.empty() ? type.rows() : type.columns());
    indices.emplace_back(make_constant_slice(context, bounds));
  }
  return indices;
}

Variable* index_into(Context& context, Variable* target, const Operands& indices) {
  if (target->type.is(TypeKind::Tile)) return index_tile(context, target, indices);
  return target->type.is(TypeKind::Array) ? index_array(context, target, indices)
                                          : emit_extract(context, target, indices);
}

Variable* emit_extract(Context& context, Variable* target, const Operands& indices) {
  const Type& type = target->type;
  ir::Call call{ir::native("extract")};
  if (type.is(TypeKind::Tuple) && indices.size() == 1) {
    const int index = constant_int(context, context.as_value(indices[0]), "a tuple's index");
    if (index < 0 || index >= std::ssize(type.members()))
      context.fail(reason::kTypeError, "the tuple has no such member");
    call.template_arguments = {long{index}};
    return emit_call(context, std::move(call), type.members()[index], {target});
  }
  const bool is_extent = type.is_opaque("shape") && indices.size() == 1 && indices[0].has_type(Scalar::Int32);
  const Type result = is_extent ? Scalar::Int32 : part_type(context, type, indices, call.template_arguments);

  return emit_call(context, std::move(call), result, joined(target, indices));
}

Type part_type(Context& context, const Type& whole, const Operands& indices,
               std::vector<ir::TemplateArgument>& slice_shape) {
  const std::size_t rank = whole.is(TypeKind::Matrix) ? 2 : 1;
  if (!whole.is_composite() || indices.empty() || indices.size() > rank)
    context.fail(reason::kTypeError, "{} cannot be indexed in this way", python_name(whole));
  std::vector<int> shape;
  for (const Operand& index : indices) {
    if (is_integer_index(index)) continue;
    if (index.is(TypeKind::Scalar))  // C++ would convert it.
      context.fail(reason::kUnsupportedFeature, "kgen does not support an index that is no integer");
    const auto slice = context.slices.find(index.variable);
    if (slice == context.slices.end())
      context.fail(reason::kTypeError, "an index must be an integer or a constant slice");
    shape.push_back(slice->second.count());
    if (shape.back() == 0) context.fail(reason::kUnsupportedFeature, "kgen does not support an empty slice");
  }
  const bool has_slice = !shape.empty();
  if (indices.size() < rank) shape.push_back(whole.columns());
  if (has_slice) slice_shape.assign(shape.begin(), shape.end());
  if (shape.empty()) return whole.scalar();
  return shape.size() == 1 ? Type::vector(shape[0], whole.scalar()) : Type::matrix(shape[0], shape[1], whole.scalar());
}

Variable* make_slice(Context& context, const Operands& bounds) {
  for (const Operand& bound : bounds) {
    if (!bound.has_type(Scalar::Int32)) context.fail(reason::kTypeError, "a slice's bounds must be of type int");
  }
  return emit_call(context, {ir::native("slice_t")}, Type::opaque("slice"), bounds);
}

Variable* make_constant_slice(Context& context, SliceBounds bounds) {
  const auto held = [&](int bound) { return context.hold(python_int(bound)); };
  Variable* slice = make_slice(context, {held(bounds.start), held(bounds.stop), held(bounds.step)});
  context.slices[slice] = bounds;
  return slice;
}

Variable* array_slice(Context& context, const Node& slice) {
  constexpr long kOmitted[] = {std::numeric_limits<int>::max(), std::numeric_limits<int>::min(), 1};
  Operands bounds;
  for (const Node* bound : slice.children)
    bounds.push_back(bound != nullptr ? lower_expression(context, *bound)
                                      : context.hold(python_int(kOmitted[bounds.size()])));
  if (bounds[2].constant() != nullptr && !is_true(*bounds[2].constant()))
    context.fail(reason::kTypeError, "the step of a slice is zero");
  return make_slice(context, bounds);
}

void unpack_starred(Context& context, const Node& node, Operands& into) {
  const bool sliced = node.is(Kind::Subscript) && node[1].is(Kind::Slice);
  Variable* target = lower_value(context, sliced ? node[0] : node);
  if (!target->type.is_composite())
    context.fail(reason::kUnsupportedFeature, "kgen supports * on vectors, matrices, quaternions and transforms only");
  const auto [start, stop, step] =
      sliced ? constant_slice(context, node[1], target->type.rows()) : SliceBounds{0, target->type.rows(), 1};
  const std::size_t before = into.size();
  for (long index = start; step > 0 ? index < stop : index > stop; index += step)
    into.emplace_back(emit_extract(context, target, {context.new_constant(python_int(index))}));
  if (into.size() == before) context.fail(reason::kTypeError, "this unpacks to nothing");
}

}  // namespace kgen::lower
