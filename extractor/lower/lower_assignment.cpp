#include <algorithm>

#include "extractor/lower/handlers.h"
#include "language/native_types.h"

namespace kgen::lower {
namespace {

void check_rebinding(Context& context, std::string_view name, const Variable& value) {
  const Symbol* symbol = context.find_symbol(name);
  if (symbol == nullptr) return;
  const Variable* before = symbol->value.variable;
  if (before == nullptr || before->is_pointer)
    context.fail(reason::kTypeError, "Warp cannot rebind `{}`, which was unpacked from memory or names a function",
                 name);
  if (!same_for_warp(erased(before->type), erased(value.type))) {
    context.fail(reason::kTypeError, "`{}` has type {} and cannot become {}", name, python_name(before->type),
                 python_name(value.type));
  }
}

void assign_name(Context& context, const Node& node, Operand operand) {
  const std::string_view name = node[0].text;
  const bool names_anew = (operand.object != nullptr && operand.object->is_callable()) || operand.results != nullptr;
  if (names_anew && context.find_symbol(name) != nullptr)
    context.fail(reason::kTypeError, "`{}` cannot be rebound to this", name);
  if (operand.results != nullptr)
    return context.set_symbol(name, build_tuple(context, {operand.results->begin(), operand.results->end()}));
  if (names_anew) return context.set_symbol(name, operand);
  Variable* source = context.as_value(operand);
  if (context.is_reference(name)) return bind_name(context, name, source);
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
    context.fail(reason::kTypeError, "this does not unpack into {} names", target.children.size());
  if (std::ranges::any_of(target.children, [&](const Node* name) { return context.is_reference(name->text); })) {
    for (Variable*& value : values) value = emit_load(context, value);
  }
  for (std::size_t index = 0; index < values.size(); ++index) {
    const std::string_view name = target[index].text;
    if (!target[index].is(Kind::Name)) context.fail(reason::kUnsupportedSyntax, "Warp unpacks into plain names only");
    if (values[index]->is_pointer && context.find_symbol(name) != nullptr)
      context.fail(reason::kTypeError, "Warp cannot unpack from memory into `{}`, which already exists", name);
    bind_name(context, name, values[index]);
  }
}

}  // namespace

void bind_name(Context& context, std::string_view name, Variable* value) {
  if (!context.is_reference(name)) {
    check_rebinding(context, name, *value);
    return context.set_symbol(name, value);
  }
  const Variable* pointer = context.find_symbol(name)->value.variable;
  if (!same_for_warp(pointer->type, value->type))
    context.fail(reason::kTypeError, "`{}` refers to {}, not {}", name, python_name(pointer->type),
                 python_name(value->type));
  ++context.memory_writes;
  context.emit(ir::Move{pointer, emit_load(context, value)});
}

void lower_assignment(Context& context, const Node& node) {
  if (node.children.size() > 2) context.fail(reason::kUnsupportedSyntax, "Warp does not support `a = b = value`");
  const Node& target = node[0];
  if (target.is(Kind::Tuple)) return assign_tuple(context, target, node[1]);
  const Operand operand = lower_expression(context, node[1]);
  if (target.is(Kind::Name)) return assign_name(context, node, operand);
  if (target.is(Kind::List) || target.is(Kind::Starred))
    context.fail(reason::kUnsupportedSyntax, "Warp cannot assign to this");
  Variable* stored = context.as_value(operand);
  if (context.rules.copies_stored_reference) stored = copy_if_pointer(context, stored);
  if (is_adjoint_subscript(target)) return store_adjoint(context, target, stored);
  if (!context.rules.element_accessors && try_store_in_element(context, target, stored)) return;
  if (target.is(Kind::Attribute)) {
    Variable* object = object_to_modify(context, target[0]);
    if (const auto part = select_part(context, object, target.text)) return write_part(context, *part, stored);
    return store_attribute(context, target, object, stored);
  }
  const Subscripted access = lower_subscript_chain(context, target, Use::Write);
  const Operands indices = lower_indices(context, access);
  if (const auto part = select_part(context, access.target, indices)) return write_part(context, *part, stored);
  store_subscript(context, access.target, indices, stored);
}

}  // namespace kgen::lower
