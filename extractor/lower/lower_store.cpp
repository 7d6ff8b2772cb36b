#include "extractor/lower/handlers.h"
#include "language/native_types.h"

namespace kgen::lower {
namespace {

void store_through(Context& context, Variable* pointer, Operand stored) {
  if (!same_for_warp(pointer->type, context.as_value(stored)->type)) {
    context.fail(reason::kTypeError, "{} cannot be stored in {}", python_name(stored.variable->type),
                 python_name(pointer->type));
  }
  ++context.memory_writes;
  emit_call(context, {ir::native("store")}, std::span<const Type>(), {pointer, stored}, true);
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

}  // namespace

Variable* object_to_modify(Context& context, const Node& node) {
  Variable* member = struct_member(context, node);
  return member != nullptr && member->type.is(TypeKind::Struct) ? member
                                                                : context.as_value(lower_target(context, node));
}

Variable* component_address(Context& context, Variable* pointer, const Operands& indices) {
  std::vector<ir::TemplateArgument> slice_shape;
  const Type part = part_type(context, pointer->type, indices, slice_shape);
  const bool is_row = slice_shape.empty() && context.rules.matrix_row_addresses;
  if (!part.is(TypeKind::Scalar) && !is_row)
    context.fail(reason::kTypeError, "Warp cannot change this part of a value in memory");
  Variable* address = emit_call(context, {ir::native("indexref")}, part, joined(pointer, indices), true);
  address->is_pointer = true;
  return address;
}

void modify_in_place(Context& context, std::string_view builtin, Variable* target, const Operands& indices,
                     Operand operand) {
  ir::Call call{ir::native(builtin)};
  const Type& type = target->type;
  const Type part = part_type(context, type, indices, call.template_arguments);
  if (target->constant) context.fail(reason::kConstantMutated, "a constant cannot be changed");
  const bool is_bitwise = builtin.starts_with("bit_");
  const bool takes_bool =
      builtin == "assign_inplace" && (type.is(TypeKind::Vector) || context.rules.writes_bool_matrices);
  if (part != context.as_value(operand)->type || (is_bitwise && !is_integer(type.scalar())) ||
      (type.scalar() == Scalar::Bool && !takes_bool)) {
    context.fail(reason::kTypeError, "this part of {} cannot take {}", python_name(type),
                 python_name(operand.variable->type));
  }
  if (type.is(TypeKind::Matrix) && builtin != "assign_inplace") call.template_arguments.clear();
  emit_call(context, std::move(call), std::span<const Type>(), joined(target, indices, operand));
}

bool is_adjoint(const Variable& variable) {
  return variable.adjoint_of != nullptr || (variable.owner != nullptr && is_adjoint(*variable.owner));
}

void store_subscript(Context& context, Variable* target, const Operands& indices, Operand stored) {
  if (target->type.is(TypeKind::Array)) {
    call_builtin(context, "array_store", joined(target, indices, stored));
  } else if (target->type.is(TypeKind::Tile)) {
    store_in_tile(context, target, indices, stored);
  } else if (target->is_pointer) {
    if (target->is_in_temporary && context.function.role == ir::Role::CustomGradient)
      context.fail(reason::kUnsupportedFeature, "write wp.adjoint[x.field][i], with the field inside the brackets");
    store_through(context, component_address(context, target, indices), stored);
  } else if (is_adjoint(*target)) {
    std::vector<ir::TemplateArgument> slice_shape;
    Variable* address = emit_call(context, {ir::native("index")},
                                  part_type(context, target->type, indices, slice_shape), joined(target, indices));
    address->is_pointer = true;
    store_through(context, address, stored);
  } else {
    modify_in_place(context, "assign_inplace", target, indices, stored);
  }
}

void store_attribute(Context& context, const Node& target, Variable* object, Operand stored) {
  const Type& type = object->type;
  if (object->constant) context.fail(reason::kConstantMutated, "a constant cannot be changed");
  if (type.is(TypeKind::Vector) || type.is(TypeKind::Quaternion)) {
    const Operands index{component_index(context, type, target.text)};
    return is_adjoint(*object) && !object->is_pointer
               ? modify_in_place(context, "assign_inplace", object, index, stored)
               : store_subscript(context, object, index, stored);
  }
  if (type.is(TypeKind::Transform) && !object->is_pointer && (target.text == "p" || target.text == "q")) {
    call_builtin(context, target.text == "p" ? "transform_set_translation" : "transform_set_rotation",
                 {object, stored});
    return;
  }
  const Type* field = find_field(type, target.text);
  if (field == nullptr)
    context.fail(reason::kTypeError, "Warp cannot assign to `{}` of this {}", target.text, python_name(type));
  if (!type.is(TypeKind::Struct) || object->is_pointer)
    return store_through(context, field_address(context, object, target.text, *field), stored);
  const Variable* source = copy_if_pointer(context, context.as_value(stored));
  if (!same_for_warp(*field, source->type))
    context.fail(reason::kTypeError, "`{}` has type {}, not {}", target.text, python_name(*field),
                 python_name(source->type));
  context.emit(ir::Move{
      &context.function.members.emplace_back(Variable{.type = *field, .name = target.text, .owner = object}), source});
}

}  // namespace kgen::lower
