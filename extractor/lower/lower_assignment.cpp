// Plain and augmented assignment, to names, elements, components and fields.

#include <fmt/core.h>

#include <algorithm>

#include "extractor/lower/function_lowerer.h"
#include "language/native_types.h"

namespace kgen::lower {
namespace {

// Warp has no atomics for 8-bit and 16-bit integers.
bool is_narrow_integer(const Type& type) {
  return type.is_numeric() && is_integer(type.scalar()) && size_in_bytes(type.scalar()) < 4;
}

struct InPlaceBuiltins {
  std::string_view on_array;
  std::string_view on_composite;
  std::string_view on_tile;
};

InPlaceBuiltins in_place_builtins(Operator op) {
  switch (op) {
    case Operator::Add: return {"atomic_add", "add_inplace", "tile_add_inplace"};
    case Operator::Subtract: return {"atomic_sub", "sub_inplace", "tile_sub_inplace"};
    case Operator::BitAnd: return {"atomic_and", "bit_and_inplace", "tile_bit_and_inplace"};
    case Operator::BitOr: return {"atomic_or", "bit_or_inplace", "tile_bit_or_inplace"};
    case Operator::BitXor: return {"atomic_xor", "bit_xor_inplace", "tile_bit_xor_inplace"};
    default: return {};
  }
}

syntax::Nodes index_nodes(const Node& subscript) {
  return subscript[1].is(Kind::Tuple) ? subscript[1].children : subscript.children.subspan(1);
}

// The type of one step into an array's element, if Warp writes such a step directly.
std::optional<Type> direct_step(const Type& type, const Node& step) {
  if (step.is(Kind::Subscript)) {
    const bool fits = type.is(TypeKind::Matrix) ? step[1].is(Kind::Tuple) && step[1].children.size() == 2
                                                : type.is_composite() && !step[1].is(Kind::Tuple);
    return fits ? std::optional<Type>(type.scalar()) : std::nullopt;
  }
  if (type.is(TypeKind::Vector) || type.is(TypeKind::Quaternion)) {
    const bool fits = step.text.size() == 1 &&
                      std::string_view("xyzw").substr(0, type.rows()).find(step.text) != std::string_view::npos;
    return fits ? std::optional<Type>(type.scalar()) : std::nullopt;
  }
  if (type.is(TypeKind::Transform) && step.text == "p") return Type::vector(3, type.scalar());
  if (type.is(TypeKind::Transform) && step.text == "q") return Type::quaternion(type.scalar());
  const Type* field = type.is(TypeKind::Struct) ? find_field(type, step.text) : nullptr;
  return field != nullptr && !field->is(TypeKind::Array) ? std::optional(*field) : std::nullopt;
}

}  // namespace

void FunctionLowerer::assignment(const Node& node) {
  if (node.children.size() > 2) fail(reason::kUnsupportedSyntax, "Warp does not support `a = b = value`");
  const Node& target = node[0];
  if (target.is(Kind::Tuple)) return assign_tuple(target, node[1]);
  const Operand operand = expression(node[1]);
  if (target.is(Kind::Name)) return assign_name(node, operand);
  if (target.is(Kind::List) || target.is(Kind::Starred)) fail(reason::kUnsupportedSyntax, "Warp cannot assign to this");
  if (try_store_in_element(target, as_value(operand))) return;
  if (target.is(Kind::Attribute)) return store_attribute(target, object_to_modify(target[0]), operand);
  const Subscripted access = subscripted(target);
  store_subscript(access.target, indices_of(access), operand);
}

void FunctionLowerer::assign_name(const Node& node, Operand operand) {
  const std::string_view name = node[0].text;
  const bool names_anew = (operand.object != nullptr && operand.object->is_function()) || operand.results != nullptr;
  if (names_anew && find_symbol(name) != nullptr)
    fail(reason::kTypeError, fmt::format("`{}` cannot be rebound to this", name));
  if (operand.results != nullptr)
    return set_symbol(name, make_tuple({operand.results->begin(), operand.results->end()}));
  if (names_anew) return set_symbol(name, operand);
  Variable* source = as_value(operand);
  check_rebinding(name, *source);
  Variable* result = node[1].is(Kind::Name) ? copy(source) : copy_if_pointer(source);
  if (result->type.is(TypeKind::Array)) result->origin = source->origin;
  set_symbol(name, result);
}

void FunctionLowerer::check_rebinding(std::string_view name, const Variable& value) {
  const Symbol* symbol = find_symbol(name);
  if (symbol == nullptr) return;
  const Variable* before = symbol->value.variable;
  if (before == nullptr || before->is_pointer)
    fail(reason::kTypeError,
         fmt::format("Warp cannot rebind `{}`, which was unpacked from memory or names a function", name));
  if (!same_for_warp(erased(before->type), erased(value.type))) {
    fail(reason::kTypeError, fmt::format("`{}` has type {} and cannot become {}", name, python_name(before->type),
                                         python_name(value.type)));
  }
}

// Unlike plain assignment, unpacking neither copies nor loads.
void FunctionLowerer::assign_tuple(const Node& target, const Node& source) {
  std::vector<Variable*> values;
  if (source.is(Kind::Tuple)) {
    for (const Node* item : source.children) values.push_back(value(*item));
  } else {
    const Visit visit(*this, source);
    const Operand operand = source.is(Kind::Call) && folded(source) == nullptr
                                ? call(source, static_cast<int>(target.children.size()))
                                : expression(source);
    if (operand.results != nullptr) values = *operand.results;
    const bool is_tuple = operand.variable != nullptr && operand.variable->type.is(TypeKind::Tuple);
    for (long index = 0; is_tuple && index < std::ssize(operand.variable->type.members()); ++index) {
      values.push_back(extract(operand.variable, {new_constant(python_int(index))}));
    }
  }
  if (values.empty() || values.size() != target.children.size())
    fail(reason::kTypeError, fmt::format("this does not unpack into {} names", target.children.size()));
  for (std::size_t index = 0; index < values.size(); ++index) {
    const std::string_view name = target[index].text;
    if (!target[index].is(Kind::Name)) fail(reason::kUnsupportedSyntax, "Warp unpacks into plain names only");
    if (values[index]->is_pointer && find_symbol(name) != nullptr)
      fail(reason::kTypeError, fmt::format("Warp cannot unpack from memory into `{}`, which already exists", name));
    check_rebinding(name, *values[index]);
    set_symbol(name, values[index]);
  }
}

// array[i].field[j] = value is one C++ assignment, if every step is of a kind that Warp spells out.
bool FunctionLowerer::try_store_in_element(const Node& target, Variable* stored) {
  if (target[0].is(Kind::Name)) return false;
  std::vector<const Node*> steps;
  const Node* root = &target;
  for (; root->is(Kind::Attribute) || root->is(Kind::Subscript); root = root->children[0])
    steps.insert(steps.begin(), root);
  const Symbol* symbol = root->is(Kind::Name) ? find_symbol(root->text) : nullptr;
  Variable* array = symbol != nullptr ? symbol->value.variable : nullptr;
  if (array == nullptr || !array->type.is(TypeKind::Array) || array->type.array_kind() == ArrayKind::Indexed)
    return false;
  if (array->type.element().is(TypeKind::Scalar)) return false;

  std::size_t array_steps = 0;
  int indices = 0;
  for (; array_steps < steps.size() && steps[array_steps]->is(Kind::Subscript) && indices < array->type.rank();
       ++array_steps) {
    indices += static_cast<int>(index_nodes(*steps[array_steps]).size());
  }
  if (indices != array->type.rank() || array_steps == steps.size()) return false;
  std::vector<Type> types = {array->type.element()};
  for (const Node* step : std::span(steps).subspan(array_steps)) {
    const auto next = direct_step(types.back(), *step);
    if (!next) return false;
    types.push_back(*next);
  }
  if (!same_for_warp(types.back(), stored->type)) return false;

  ir::StoreInElement store{.array = array, .value = copy_if_pointer(stored)};
  for (std::size_t position = 0; position < steps.size(); ++position) {
    const Node& step = *steps[position];
    if (position >= array_steps) store.path.push_back({step.text, types[position - array_steps].is(TypeKind::Vector)});
    for (const Node* node : step.is(Kind::Subscript) ? index_nodes(step) : syntax::Nodes()) {
      const Variable* index = value(*node);
      if (index->is_pointer || array->is_pointer || !index->type.is_integer_scalar()) {
        fail(reason::kTypeError,
             "Warp's C++ for a store into part of an element compiles only if each index is an integer held in a "
             "variable");
      }
      (position < array_steps ? store.indices : store.path.back().indices).push_back(index);
    }
  }
  ++memory_writes_;
  emit(std::move(store));
  return true;
}

void FunctionLowerer::store_subscript(Variable* target, const Operands& indices, Operand stored) {
  if (target->type.is(TypeKind::Array)) {
    call_builtin("array_store", joined(target, indices, stored));
  } else if (target->type.is(TypeKind::Tile)) {
    store_in_tile(target, indices, stored);
  } else if (target->is_pointer) {
    store_through(component_address(target, indices), stored);
  } else {
    modify_in_place("assign_inplace", target, indices, stored);
  }
}

Variable* FunctionLowerer::component_address(Variable* pointer, const Operands& indices) {
  std::vector<ir::TemplateArgument> slice_shape;
  const Type part = part_type(pointer->type, indices, slice_shape);
  if (!part.is(TypeKind::Scalar))
    fail(reason::kTypeError, "Warp can change only a single component of a value in memory");
  Variable* address = emit_call({ir::native("indexref")}, part, joined(pointer, indices), true);
  address->is_pointer = true;
  return address;
}

void FunctionLowerer::store_through(Variable* pointer, Operand stored) {
  if (!same_for_warp(pointer->type, as_value(stored)->type)) {
    fail(reason::kTypeError,
         fmt::format("{} cannot be stored in {}", python_name(stored.variable->type), python_name(pointer->type)));
  }
  ++memory_writes_;
  emit_call({ir::native("store")}, std::span<const Type>(), {pointer, stored}, true);
}

void FunctionLowerer::modify_in_place(std::string_view builtin, Variable* target, const Operands& indices,
                                      Operand operand) {
  ir::Call call{ir::native(builtin)};
  const Type& type = target->type;
  const Type part = part_type(type, indices, call.template_arguments);
  if (target->constant) fail(reason::kConstantMutated, "a constant cannot be changed");
  const bool is_bitwise = builtin.starts_with("bit_");
  const bool takes_bool = builtin == "assign_inplace" && type.is(TypeKind::Vector);
  if (part != as_value(operand)->type || (is_bitwise && !is_integer(type.scalar())) ||
      (type.scalar() == Scalar::Bool && !takes_bool)) {
    fail(reason::kTypeError,
         fmt::format("this part of {} cannot take {}", python_name(type), python_name(operand.variable->type)));
  }
  if (type.is(TypeKind::Matrix) && builtin != "assign_inplace") call.template_arguments.clear();
  emit_call(std::move(call), std::span<const Type>(), joined(target, indices, operand));
}

// local.a.b, as long as every step is a struct held by value; else null.
Variable* FunctionLowerer::struct_member(const Node& node) {
  if (!node.is(Kind::Attribute)) return nullptr;
  const Variable* owner = node[0].is(Kind::Name) ? expression(node[0]).variable : struct_member(node[0]);
  const Type* type = owner != nullptr && !owner->is_pointer && owner->type.is(TypeKind::Struct)
                         ? find_field(owner->type, node.text)
                         : nullptr;
  return type != nullptr ? &function_->members.emplace_back(Variable{.type = *type, .name = node.text, .owner = owner})
                         : nullptr;
}

Variable* FunctionLowerer::object_to_modify(const Node& node) {
  Variable* member = struct_member(node);
  return member != nullptr && member->type.is(TypeKind::Struct) ? member : value(node);
}

void FunctionLowerer::store_attribute(const Node& target, Variable* object, Operand stored) {
  const Type& type = object->type;
  if (object->constant) fail(reason::kConstantMutated, "a constant cannot be changed");
  if (type.is(TypeKind::Vector) || type.is(TypeKind::Quaternion))
    return store_subscript(object, {component_index(type, target.text)}, stored);
  if (type.is(TypeKind::Transform) && !object->is_pointer && (target.text == "p" || target.text == "q")) {
    call_builtin(target.text == "p" ? "transform_set_translation" : "transform_set_rotation", {object, stored});
    return;
  }
  const Type* field = find_field(type, target.text);
  if (field == nullptr)
    fail(reason::kTypeError, fmt::format("Warp cannot assign to `{}` of this {}", target.text, python_name(type)));
  if (!type.is(TypeKind::Struct) || object->is_pointer)
    return store_through(field_address(object, target.text, *field), stored);
  const Variable* source = copy_if_pointer(as_value(stored));
  if (!same_for_warp(*field, source->type))
    fail(reason::kTypeError,
         fmt::format("`{}` has type {}, not {}", target.text, python_name(*field), python_name(source->type)));
  emit(ir::Move{&function_->members.emplace_back(Variable{.type = *field, .name = target.text, .owner = object}),
                source});
}

void FunctionLowerer::augmented_assignment(const Node& node) {
  const Node& target = node[0];
  const int writes_before = memory_writes_;
  const Operand operand = expression(node[1]);
  if (memory_writes_ != writes_before && !target.is(Kind::Name)) {
    warn("right_side_first", "Warp runs the right side, which writes to memory, before it reads the target");
  }
  if (target.is(Kind::Subscript)) return update_subscript(node, operand);
  if (target.is(Kind::Attribute)) {
    Variable* object = object_to_modify(target[0]);
    return store_attribute(target, object, apply_operator(node.op, attribute(target, object), operand));
  }
  if (!target.is(Kind::Name)) fail(reason::kSyntaxError, "cannot assign to this");
  Variable* current = value(target);
  const std::string_view on_tile = in_place_builtins(node.op).on_tile;
  if (current->type.is(TypeKind::Tile) && as_value(operand)->type.is(TypeKind::Tile) && !on_tile.empty())
    return update_tile(on_tile, current, {}, operand);
  Variable* result = as_value(apply_operator(node.op, current, operand));
  check_rebinding(target.text, *result);
  set_symbol(target.text, result);
}

void FunctionLowerer::update_subscript(const Node& node, Operand operand) {
  const Subscripted access = subscripted(node[0]);
  Variable* target = access.target;
  const Operands indices = indices_of(access);
  const InPlaceBuiltins builtins = in_place_builtins(node.op);
  const bool is_array = target->type.is(TypeKind::Array);
  if (is_array && !builtins.on_array.empty() && !is_narrow_integer(target->type.element())) {
    call_builtin(builtins.on_array, joined(target, indices, operand));
  } else if (target->type.is(TypeKind::Tile) && !builtins.on_tile.empty()) {
    update_tile(builtins.on_tile, target, indices, operand);
  } else if (!is_array && !builtins.on_composite.empty() && !target->is_pointer) {
    modify_in_place(builtins.on_composite, target, indices, operand);
  } else {
    if (target->type.is(TypeKind::Tile)) tile_part_type(target, indices);
    Variable* current = target->is_pointer ? load(component_address(target, indices)) : index_into(target, indices);
    store_subscript(target, indices, apply_operator(node.op, current, operand));
  }
}

}  // namespace kgen::lower
