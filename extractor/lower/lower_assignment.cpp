#include "extractor/lower/lower_assignment.h"

#include <fmt/core.h>

#include <algorithm>

#include "extractor/lower/emit_call.h"
#include "extractor/lower/lower_access.h"
#include "extractor/lower/lower_call.h"
#include "extractor/lower/lower_expression.h"
#include "extractor/lower/lower_tile_operator.h"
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

void check_rebinding(Context& context, std::string_view name, const Variable& value) {
  const Symbol* symbol = context.find_symbol(name);
  if (symbol == nullptr) return;
  const Variable* before = symbol->value.variable;
  if (before == nullptr || before->is_pointer)
    context.fail(reason::kTypeError,
                 fmt::format("Warp cannot rebind `{}`, which was unpacked from memory or names a function", name));
  if (!same_for_warp(erased(before->type), erased(value.type))) {
    context.fail(reason::kTypeError, fmt::format("`{}` has type {} and cannot become {}", name,
                                                 python_name(before->type), python_name(value.type)));
  }
}

void assign_name(Context& context, const Node& node, Operand operand) {
  const std::string_view name = node[0].text;
  const bool names_anew = (operand.object != nullptr && operand.object->is_function()) || operand.results != nullptr;
  if (names_anew && context.find_symbol(name) != nullptr)
    context.fail(reason::kTypeError, fmt::format("`{}` cannot be rebound to this", name));
  if (operand.results != nullptr)
    return context.set_symbol(name, build_tuple(context, {operand.results->begin(), operand.results->end()}));
  if (names_anew) return context.set_symbol(name, operand);
  Variable* source = context.as_value(operand);
  check_rebinding(context, name, *source);
  Variable* result = node[1].is(Kind::Name) ? emit_copy(context, source) : copy_if_pointer(context, source);
  if (result->type.is(TypeKind::Array)) result->origin = source->origin;
  context.set_symbol(name, result);
}

// Unlike plain assignment, unpacking neither copies nor loads.
void assign_tuple(Context& context, const Node& target, const Node& source) {
  std::vector<Variable*> values;
  if (source.is(Kind::Tuple)) {
    for (const Node* item : source.children) values.push_back(lower_value(context, *item));
  } else {
    const Visit visit(context, source);
    const Operand operand = source.is(Kind::Call) && context.folded(source) == nullptr
                                ? lower_call(context, source, static_cast<int>(target.children.size()))
                                : lower_expression(context, source);
    if (operand.results != nullptr) values = *operand.results;
    const bool is_tuple = operand.variable != nullptr && operand.variable->type.is(TypeKind::Tuple);
    for (long index = 0; is_tuple && index < std::ssize(operand.variable->type.members()); ++index) {
      values.push_back(emit_extract(context, operand.variable, {context.new_constant(python_int(index))}));
    }
  }
  if (values.empty() || values.size() != target.children.size())
    context.fail(reason::kTypeError, fmt::format("this does not unpack into {} names", target.children.size()));
  for (std::size_t index = 0; index < values.size(); ++index) {
    const std::string_view name = target[index].text;
    if (!target[index].is(Kind::Name)) context.fail(reason::kUnsupportedSyntax, "Warp unpacks into plain names only");
    if (values[index]->is_pointer && context.find_symbol(name) != nullptr)
      context.fail(reason::kTypeError,
                   fmt::format("Warp cannot unpack from memory into `{}`, which already exists", name));
    check_rebinding(context, name, *values[index]);
    context.set_symbol(name, values[index]);
  }
}

// array[i].field[j] = value is one C++ assignment, if every step is of a kind that Warp spells out.
bool try_store_in_element(Context& context, const Node& target, Variable* stored) {
  if (target[0].is(Kind::Name)) return false;
  std::vector<const Node*> steps;
  const Node* root = &target;
  for (; root->is(Kind::Attribute) || root->is(Kind::Subscript); root = root->children[0])
    steps.insert(steps.begin(), root);
  const Symbol* symbol = root->is(Kind::Name) ? context.find_symbol(root->text) : nullptr;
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

  ir::StoreInElement store{.array = array, .value = copy_if_pointer(context, stored)};
  for (std::size_t position = 0; position < steps.size(); ++position) {
    const Node& step = *steps[position];
    if (position >= array_steps) store.path.push_back({step.text, types[position - array_steps].is(TypeKind::Vector)});
    for (const Node* node : step.is(Kind::Subscript) ? index_nodes(step) : syntax::Nodes()) {
      const Variable* index = lower_value(context, *node);
      if (index->is_pointer || array->is_pointer || !index->type.is_integer_scalar()) {
        context.fail(
            reason::kTypeError,
            "Warp's C++ for a store into part of an element compiles only if each index is an integer held in a "
            "variable");
      }
      (position < array_steps ? store.indices : store.path.back().indices).push_back(index);
    }
  }
  ++context.memory_writes;
  context.emit(std::move(store));
  return true;
}

Variable* component_address(Context& context, Variable* pointer, const Operands& indices) {
  std::vector<ir::TemplateArgument> slice_shape;
  const Type part = part_type(context, pointer->type, indices, slice_shape);
  if (!part.is(TypeKind::Scalar))
    context.fail(reason::kTypeError, "Warp can change only a single component of a value in memory");
  Variable* address = emit_call(context, {ir::native("indexref")}, part, joined(pointer, indices), true);
  address->is_pointer = true;
  return address;
}

void store_through(Context& context, Variable* pointer, Operand stored) {
  if (!same_for_warp(pointer->type, context.as_value(stored)->type)) {
    context.fail(reason::kTypeError, fmt::format("{} cannot be stored in {}", python_name(stored.variable->type),
                                                 python_name(pointer->type)));
  }
  ++context.memory_writes;
  emit_call(context, {ir::native("store")}, std::span<const Type>(), {pointer, stored}, true);
}

void modify_in_place(Context& context, std::string_view builtin, Variable* target, const Operands& indices,
                     Operand operand) {
  ir::Call call{ir::native(builtin)};
  const Type& type = target->type;
  const Type part = part_type(context, type, indices, call.template_arguments);
  if (target->constant) context.fail(reason::kConstantMutated, "a constant cannot be changed");
  const bool is_bitwise = builtin.starts_with("bit_");
  const bool takes_bool = builtin == "assign_inplace" && type.is(TypeKind::Vector);
  if (part != context.as_value(operand)->type || (is_bitwise && !is_integer(type.scalar())) ||
      (type.scalar() == Scalar::Bool && !takes_bool)) {
    context.fail(reason::kTypeError,
                 fmt::format("this part of {} cannot take {}", python_name(type), python_name(operand.variable->type)));
  }
  if (type.is(TypeKind::Matrix) && builtin != "assign_inplace") call.template_arguments.clear();
  emit_call(context, std::move(call), std::span<const Type>(), joined(target, indices, operand));
}

void store_subscript(Context& context, Variable* target, const Operands& indices, Operand stored) {
  if (target->type.is(TypeKind::Array)) {
    call_builtin(context, "array_store", joined(target, indices, stored));
  } else if (target->type.is(TypeKind::Tile)) {
    store_in_tile(context, target, indices, stored);
  } else if (target->is_pointer) {
    store_through(context, component_address(context, target, indices), stored);
  } else {
    modify_in_place(context, "assign_inplace", target, indices, stored);
  }
}

// local.a.b, as long as every step is a struct held by value; else null.
Variable* struct_member(Context& context, const Node& node) {
  if (!node.is(Kind::Attribute)) return nullptr;
  const Variable* owner =
      node[0].is(Kind::Name) ? lower_expression(context, node[0]).variable : struct_member(context, node[0]);
  const Type* type = owner != nullptr && !owner->is_pointer && owner->type.is(TypeKind::Struct)
                         ? find_field(owner->type, node.text)
                         : nullptr;
  return type != nullptr
             ? &context.function.members.emplace_back(Variable{.type = *type, .name = node.text, .owner = owner})
             : nullptr;
}

Variable* object_to_modify(Context& context, const Node& node) {
  Variable* member = struct_member(context, node);
  return member != nullptr && member->type.is(TypeKind::Struct) ? member : lower_value(context, node);
}

void store_attribute(Context& context, const Node& target, Variable* object, Operand stored) {
  const Type& type = object->type;
  if (object->constant) context.fail(reason::kConstantMutated, "a constant cannot be changed");
  if (type.is(TypeKind::Vector) || type.is(TypeKind::Quaternion))
    return store_subscript(context, object, {component_index(context, type, target.text)}, stored);
  if (type.is(TypeKind::Transform) && !object->is_pointer && (target.text == "p" || target.text == "q")) {
    call_builtin(context, target.text == "p" ? "transform_set_translation" : "transform_set_rotation",
                 {object, stored});
    return;
  }
  const Type* field = find_field(type, target.text);
  if (field == nullptr)
    context.fail(reason::kTypeError,
                 fmt::format("Warp cannot assign to `{}` of this {}", target.text, python_name(type)));
  if (!type.is(TypeKind::Struct) || object->is_pointer)
    return store_through(context, field_address(context, object, target.text, *field), stored);
  const Variable* source = copy_if_pointer(context, context.as_value(stored));
  if (!same_for_warp(*field, source->type))
    context.fail(reason::kTypeError,
                 fmt::format("`{}` has type {}, not {}", target.text, python_name(*field), python_name(source->type)));
  context.emit(ir::Move{
      &context.function.members.emplace_back(Variable{.type = *field, .name = target.text, .owner = object}), source});
}

void update_subscript(Context& context, const Node& node, Operand operand) {
  const Subscripted access = lower_subscript_chain(context, node[0]);
  Variable* target = access.target;
  const Operands indices = lower_indices(context, access);
  const InPlaceBuiltins builtins = in_place_builtins(node.op);
  const bool is_array = target->type.is(TypeKind::Array);
  if (is_array && !builtins.on_array.empty() && !is_narrow_integer(target->type.element())) {
    call_builtin(context, builtins.on_array, joined(target, indices, operand));
  } else if (target->type.is(TypeKind::Tile) && !builtins.on_tile.empty()) {
    update_tile(context, builtins.on_tile, target, indices, operand);
  } else if (!is_array && !builtins.on_composite.empty() && !target->is_pointer) {
    modify_in_place(context, builtins.on_composite, target, indices, operand);
  } else {
    if (target->type.is(TypeKind::Tile)) tile_part_type(context, target, indices);
    Variable* current = target->is_pointer ? emit_load(context, component_address(context, target, indices))
                                           : index_into(context, target, indices);
    store_subscript(context, target, indices, apply_operator(context, node.op, current, operand));
  }
}

}  // namespace

void lower_assignment(Context& context, const Node& node) {
  if (node.children.size() > 2) context.fail(reason::kUnsupportedSyntax, "Warp does not support `a = b = value`");
  const Node& target = node[0];
  if (target.is(Kind::Tuple)) return assign_tuple(context, target, node[1]);
  const Operand operand = lower_expression(context, node[1]);
  if (target.is(Kind::Name)) return assign_name(context, node, operand);
  if (target.is(Kind::List) || target.is(Kind::Starred))
    context.fail(reason::kUnsupportedSyntax, "Warp cannot assign to this");
  if (try_store_in_element(context, target, context.as_value(operand))) return;
  if (target.is(Kind::Attribute))
    return store_attribute(context, target, object_to_modify(context, target[0]), operand);
  const Subscripted access = lower_subscript_chain(context, target);
  store_subscript(context, access.target, lower_indices(context, access), operand);
}

void lower_augmented_assignment(Context& context, const Node& node) {
  const Node& target = node[0];
  const int writes_before = context.memory_writes;
  const Operand operand = lower_expression(context, node[1]);
  if (context.memory_writes != writes_before && !target.is(Kind::Name)) {
    context.warn("right_side_first", "Warp runs the right side, which writes to memory, before it reads the target");
  }
  if (target.is(Kind::Subscript)) return update_subscript(context, node, operand);
  if (target.is(Kind::Attribute)) {
    Variable* object = object_to_modify(context, target[0]);
    return store_attribute(context, target, object,
                           apply_operator(context, node.op, lower_attribute(context, target, object), operand));
  }
  if (!target.is(Kind::Name)) context.fail(reason::kSyntaxError, "cannot assign to this");
  Variable* current = lower_value(context, target);
  const std::string_view on_tile = in_place_builtins(node.op).on_tile;
  if (current->type.is(TypeKind::Tile) && context.as_value(operand)->type.is(TypeKind::Tile) && !on_tile.empty())
    return update_tile(context, on_tile, current, {}, operand);
  Variable* result = context.as_value(apply_operator(context, node.op, current, operand));
  check_rebinding(context, target.text, *result);
  context.set_symbol(target.text, result);
}

}  // namespace kgen::lower
