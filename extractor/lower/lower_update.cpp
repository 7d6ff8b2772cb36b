#include <functional>

#include "extractor/lower/handlers.h"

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

// The right side of the statement, lowered the first time that it is needed.
class RightSide {
 public:
  RightSide(Context& context, const Node& statement) : context_(context), statement_(statement) {}

  Operand get() {
    if (value_) return *value_;
    const int writes_before = context_.memory_writes;
    value_ = lower_expression(context_, statement_[1]);
    if (context_.memory_writes != writes_before && !target_was_read_)
      context_.warn("right_side_first", "Warp runs the right side, which writes to memory, before it reads the target");
    return *value_;
  }

  // Once `current` holds what the target does, or points at it.
  void follows(const Variable& current) { target_was_read_ = !current.is_pointer; }

 private:
  Context& context_;
  const Node& statement_;
  std::optional<Operand> value_;
  bool target_was_read_ = false;
};

// How Warp updates a part of this type atomically, if it can.
std::optional<ir::Update> atomic_update(Operator op, const Type& type) {
  const std::string_view builtin = in_place_builtins(op).on_array;
  if (builtin.empty() || !type.is_numeric() || type.scalar() == Scalar::Bool || is_narrow_integer(type))
    return std::nullopt;
  if (is_float(type.scalar()) && op != Operator::Add && op != Operator::Subtract) return std::nullopt;
  return ir::native(builtin).update;
}

// The global helpers named like the operator's builtin, such as `add`.
Overloads* user_operator(Context& context, Operator op) {
  const auto global = context.globals.find(syntax::operator_builtin(op));
  if (global == context.globals.end() || !global->second.is_function()) return nullptr;
  if (global->second.as<Overloads*>() == nullptr)
    context.fail(reason::kUnsupportedFeature, "kgen does not support this update where `{}` names a builtin",
                 global->first);
  return *global->second.as<Overloads*>();
}

// Warp has no adjoint for a plain read and write of a part, so by default it rejects the kernel.
void check_has_adjoint(Context& context, const Type& type) {
  if (type.is(TypeKind::Struct) || (type.is_numeric() && is_float(type.scalar())))
    context.forbid_adjoint("Warp accepts this operator on a part of an element only with enable_backward=False");
}

// Updates a part of an array's element: atomically if Warp can, and no operator of the user's applies.
void update_part(Context& context, Operator op, const Part& part, const std::function<Variable*()>& read,
                 RightSide& right) {
  const std::optional<ir::Update> update = atomic_update(op, part.type);
  Overloads* overloads = user_operator(context, op);
  Variable* current = update && overloads == nullptr ? nullptr : read();
  if (current != nullptr) right.follows(*current);
  const Operand operand = right.get();
  if (update && (overloads == nullptr || select_helper(context, *overloads, {{{current, operand}}}) == nullptr))
    return write_part(context, part, context.as_value(operand), *update);
  Variable* result = context.as_value(apply_operator(context, op, current, operand));
  check_has_adjoint(context, result->type);
  write_part(context, part, result);
}

Variable* read_subscript(Context& context, Variable* target, const Operands& indices) {
  if (target->type.is(TypeKind::Tile)) tile_part_type(context, target, indices);
  if (target->is_pointer) {
    return context.rules.element_accessors ? emit_extract(context, target, indices)
                                           : emit_load(context, component_address(context, target, indices));
  }
  Variable* current = index_into(context, target, indices);
  current->array = nullptr;  // Warp loads this one element without naming its array.
  return current;
}

void update_subscript(Context& context, const Node& node, RightSide& right) {
  const Subscripted access = lower_subscript_chain(context, node[0], Use::Write);
  Variable* target = access.target;
  Operands indices = lower_indices(context, access);
  const InPlaceBuiltins builtins = in_place_builtins(node.op);
  const bool is_array = target->type.is(TypeKind::Array);
  if (is_array && !builtins.on_array.empty() && !is_narrow_integer(target->type.element())) {
    call_builtin(context, builtins.on_array, joined(target, indices, right.get()));
    return;
  }
  if (target->type.is(TypeKind::Tile) && !builtins.on_tile.empty())
    return update_tile(context, builtins.on_tile, target, indices, right.get());
  if (!is_array && !builtins.on_composite.empty() && !target->is_pointer)
    return modify_in_place(context, builtins.on_composite, target, indices, right.get());

  if (context.rules.updates_target_first) indices = load_all(context, std::move(indices));
  const auto read = [&] { return read_subscript(context, target, indices); };
  if (const auto part = select_part(context, target, indices)) return update_part(context, node.op, *part, read, right);
  Variable* current = read();
  right.follows(*current);
  store_subscript(context, target, indices, apply_operator(context, node.op, current, right.get()));
}

void update_attribute(Context& context, const Node& node, RightSide& right) {
  const Node& target = node[0];
  Variable* object = object_to_modify(context, target[0]);
  const auto read = [&] { return context.as_value(lower_attribute(context, target, object)); };
  if (const auto part = select_part(context, object, target.text))
    return update_part(context, node.op, *part, read, right);
  Variable* current = read();
  right.follows(*current);
  store_attribute(context, target, object, apply_operator(context, node.op, current, right.get()));
}

void update_name(Context& context, const Node& node) {
  const Operand operand = lower_expression(context, node[1]);
  Variable* current = lower_value(context, node[0]);
  const std::string_view on_tile = in_place_builtins(node.op).on_tile;
  if (current->type.is(TypeKind::Tile) && context.as_value(operand)->type.is(TypeKind::Tile) && !on_tile.empty())
    return update_tile(context, on_tile, current, {}, operand);
  Variable* result = context.as_value(apply_operator(context, node.op, current, operand));
  bind_name(context, node[0].text, result);
}

void update_adjoint(Context& context, const Node& node, RightSide& right) {
  Variable* current = lower_adjoint(context, node[0]);
  right.follows(*current);
  store_adjoint(context, node[0], context.as_value(apply_operator(context, node.op, current, right.get())));
}

}  // namespace

void lower_update(Context& context, const Node& node) {
  const Node& target = node[0];
  if (target.is(Kind::Name)) return update_name(context, node);
  if (!target.is(Kind::Subscript) && !target.is(Kind::Attribute))
    context.fail(reason::kSyntaxError, "cannot assign to this");
  RightSide right(context, node);
  if (!context.rules.updates_target_first) right.get();
  if (is_adjoint_subscript(target)) return update_adjoint(context, node, right);
  target.is(Kind::Subscript) ? update_subscript(context, node, right) : update_attribute(context, node, right);
}

}  // namespace kgen::lower
