#include <fmt/core.h>

#include "extractor/lower/handlers.h"
#include "language/library_rules.h"
#include "support/ranges.h"

namespace kgen::lower {
namespace {

Operand lower_name(Context& context, const Node& node) {
  if (const Symbol* symbol = context.find_symbol(node.text)) {
    if (symbol->set_in_one_branch)
      context.warn("set_in_one_branch",
                   fmt::format("`{}` is set in only one branch, and Warp reads it whichever was taken", node.text));
    return symbol->value;
  }
  const auto global = context.globals.find(node.text);
  if (global == context.globals.end() || global->second.is_none())
    context.fail(reason::kUndefinedName, "`{}` is not defined", node.text);
  const Object& object = global->second;
  const Constant* constant = object.as<Constant>();
  if (object.as<Collection>() != nullptr || object.string() != nullptr) {
    context.fail(reason::kTypeError, "a kernel can use `{}` only inside wp.static()", node.text);
  }
  if (constant != nullptr) {
    context.set_symbol(node.text, context.new_constant(*constant));  // From here on it counts as a local.
    return context.symbols.back().value;
  }
  if (const auto* type = object.as<TypeObject>()) context.use_struct(type->type);
  Operand operand;
  operand.object = &object;
  return operand;
}

Operand lower_unary(Context& context, const Node& node) {
  Variable* operand = lower_value(context, node[0]);
  const Constant* constant = operand->constant ? &*operand->constant : nullptr;
  if (node.op != Operator::Minus || constant == nullptr || constant->number() == nullptr ||
      constant->origin != Constant::Origin::Python) {
    return call_builtin(context, syntax::operator_builtin(node.op), {operand});
  }
  if (constant->as<bool>() != nullptr) context.fail(reason::kTypeError, "a bool cannot be negated");
  const Constant negated = *apply_unary(node.op, *constant, node).as<Constant>();
  if (!context.is_literal(node[0])) return context.new_constant(negated);
  operand->constant = negated;
  return operand;
}

Variable* lower_comparison(Context& context, const Node& node) {
  std::vector<Variable*> operands = {lower_value(context, node[0])};
  ir::Compare comparison;
  for (const Node* comparand : node.children.subspan(1)) {
    if (comparand->op > Operator::NotEqual)
      context.fail(reason::kUnsupportedSyntax, "Warp does not support `{}`", syntax::operator_symbol(comparand->op));
    operands.push_back(lower_value(context, (*comparand)[0]));
    comparison.operators.push_back(comparand->op);
  }
  Variable* result = context.new_variable(Scalar::Bool);
  for (std::size_t index = 0; index < operands.size(); ++index) {
    const Variable& operand = *operands[index];
    if (index >= 2 &&
        (operand.is_pointer || !operand.type.is(TypeKind::Scalar) || operand.type != operands[index - 1]->type)) {
      context.fail(reason::kTypeError,
                   "after its first operator, a chained comparison needs scalar variables of one type");
    }
    // Warp leaves the rest to C++, which converts between scalars but compares composites only for equality.
    const bool both_scalars = operand.type.is(TypeKind::Scalar) && operands[0]->type.is(TypeKind::Scalar);
    if (!both_scalars && (!operand.type.is_composite() || operand.type != operands[0]->type ||
                          comparison.operators[0] < Operator::Equal)) {
      context.fail(reason::kTypeError, "{} cannot be compared in this way", python_name(operand.type));
    }
    comparison.operands.push_back(emit_load(context, operands[index]));
  }
  comparison.result = result;
  context.emit(std::move(comparison));
  return result;
}

Variable* lower_logical(Context& context, const Node& node) {
  Variable* result = context.new_variable(Scalar::Bool);
  context.emit(ir::Move{result, emit_load(context, lower_value(context, node[0]))});
  for (const Node* operand : node.children.subspan(1)) {
    context.emit(ir::If{result, node.op == Operator::Or, context.nested([&] {
                          context.emit(ir::Move{result, emit_load(context, lower_value(context, *operand)), node.op});
                        })});
  }
  return result;
}

Operand lower_conditional(Context& context, const Node& node) {
  Variable* condition = lower_condition(context, node[0]);
  if (condition->constant) return lower_expression(context, node[is_true(*condition->constant) ? 1 : 2]);
  Operands arguments = {condition};
  const auto side = [&](int child) {
    arguments.emplace_back(copy_if_pointer(context, lower_value(context, node[child])));
  };
  emit_branch(context, condition, [&] { side(1); }, [&] { side(2); });
  return call_builtin(context, "where", std::move(arguments));
}

}  // namespace

Operand static_value(Context& context, const Object& object) {
  const Constant* constant = object.as<Constant>();
  return constant != nullptr ? context.new_constant(*constant) : context.hold(object);
}

Operand lower_expression(Context& context, const Node& node) {
  const Visit visit(context, node);
  switch (node.kind) {
    case Kind::Name: return lower_name(context, node);
    case Kind::Number:
    case Kind::String:
    case Kind::Singleton: return context.new_constant(literal_constant(node));
    case Kind::Attribute: return lower_attribute(context, node, lower_expression(context, node[0]));
    case Kind::Call:
      return context.folded(node) != nullptr ? static_value(context, *context.folded(node)) : lower_call(context, node);
    case Kind::Unary: return lower_unary(context, node);
    case Kind::Compare: return lower_comparison(context, node);
    case Kind::Logical: return lower_logical(context, node);
    case Kind::Conditional: return lower_conditional(context, node);
    case Kind::Slice: return array_slice(context, node);
    case Kind::Subscript: {
      if (is_adjoint_subscript(node)) return lower_adjoint(context, node);
      const Subscripted access = lower_subscript_chain(context, node);
      return index_into(context, access.target, lower_indices(context, access));
    }
    case Kind::Binary: {
      const Operand left = lower_expression(context, node[0]);
      return apply_operator(context, node.op, left, lower_expression(context, node[1]));
    }
    case Kind::Tuple: {
      return build_tuple(context,
                         transformed(node.children, [&](const Node* it) { return lower_expression(context, *it); }));
    }
    default: context.fail(reason::kUnsupportedSyntax, "Warp does not support this expression in a kernel");
  }
}

Operand apply_operator(Context& context, Operator op, Operand left, Operand right) {
  const std::string_view builtin = syntax::operator_builtin(op);
  if (const auto global = context.globals.find(builtin); global != context.globals.end()) {
    if (Overloads* const* overloads = global->second.as<Overloads*>()) {
      if (const auto result = call_helper(context, **overloads, {{{left, right}}})) return *result;
    } else if (const auto* bound = global->second.as<const Builtin*>();
               global->second.is_function() && (bound == nullptr || (*bound)->name != builtin)) {
      context.fail(reason::kUnsupportedFeature, "kgen does not support binding `{}` to another builtin", builtin);
    }
  }
  const Operand result = call_builtin(context, builtin, {left, right});
  const Type& type = result.variable->type;
  if (type.is_integer_scalar() && op == Operator::Divide)
    context.warn("integer_division", "`/` on integers gives an integer in Warp");
  const bool truncates = op == Operator::Modulo || (op == Operator::FloorDivide && type.is_integer_scalar() &&
                                                    !context.module.program.dialect->library.floors_integers);
  if (truncates && type.is_numeric() && context.definition.home == &context.module.program.home)
    context.module.ir.divisions.emplace_back(result.variable, context.at->location);
  return result;
}

Variable* build_tuple(Context& context, const Operands& members) {
  std::vector<Type> types;
  Operands snapshot;
  for (const Operand& member : members) {
    const Type* type = member.type();
    const bool is_array = type != nullptr && type->is(TypeKind::Array) && type->array_kind() != ArrayKind::Fixed;
    if (type == nullptr ||
        (!type->is_numeric() && !type->is(TypeKind::Struct) && !(is_array && context.rules.tuples_hold_arrays))) {
      context.fail(reason::kUnsupportedFeature, "kgen does not support a tuple that holds this");
    }
    types.push_back(*type);
    snapshot.push_back(member.constant() != nullptr ? context.hold(*member.constant()) : member);
  }
  Variable* tuple = emit_call(context, {ir::native("tuple")}, Type::tuple(std::move(types)), members);
  context.tuples[tuple] = std::move(snapshot);
  return tuple;
}

Variable* lower_value(Context& context, const Node& node) { return context.as_value(lower_expression(context, node)); }

Variable* lower_condition(Context& context, const Node& node) {
  const Operand condition = lower_expression(context, node);
  // Warp asks it for `.constant`, which its own module happens to have.
  if (condition.object != nullptr && condition.object->is_library("warp"))
    context.fail(reason::kUnsupportedFeature, "kgen does not support a module as a condition");
  return context.as_value(condition);
}

}  // namespace kgen::lower
