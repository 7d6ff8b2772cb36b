#include <fmt/core.h>

#include "extractor/lower/function_lowerer.h"

namespace kgen::lower {

const Object* FunctionLowerer::folded(const Node& node) const {
  if (!node.is(Kind::Call) || definition_.folded.empty()) return nullptr;
  const auto found = definition_.folded.find(&node);
  return found != definition_.folded.end() ? &found->second : nullptr;
}

// To Warp a folded wp.static() is a literal like any other.
bool FunctionLowerer::is_literal(const Node& node) const {
  return node.is_literal() || (folded(node) != nullptr && !folded(node)->is_function());
}

Operand FunctionLowerer::static_value(const Object& object) {
  const Constant* constant = object.as<Constant>();
  return constant != nullptr ? new_constant(*constant) : hold(object);
}

Operand FunctionLowerer::expression(const Node& node) {
  const Visit visit(*this, node);
  switch (node.kind) {
    case Kind::Name: return name(node);
    case Kind::Number:
    case Kind::String:
    case Kind::Singleton: return new_constant(literal_constant(node));
    case Kind::Attribute: return attribute(node, expression(node[0]));
    case Kind::Call: return folded(node) != nullptr ? static_value(*folded(node)) : call(node);
    case Kind::Unary: return unary(node);
    case Kind::Compare: return compare(node);
    case Kind::Logical: return logical(node);
    case Kind::Conditional: return conditional(node);
    case Kind::Slice: return array_slice(node);
    case Kind::Subscript: {
      const Subscripted access = subscripted(node);
      return index_into(access.target, indices_of(access));
    }
    case Kind::Binary: {
      const Operand left = expression(node[0]);
      return apply_operator(node.op, left, expression(node[1]));
    }
    case Kind::Tuple: {
      Operands members;
      for (const Node* member : node.children) members.push_back(expression(*member));
      return make_tuple(members);
    }
    default: fail(reason::kUnsupportedSyntax, "Warp does not support this expression in a kernel");
  }
}

Operand FunctionLowerer::name(const Node& node) {
  if (const Symbol* symbol = find_symbol(node.text)) {
    if (symbol->set_in_one_branch)
      warn("set_in_one_branch",
           fmt::format("`{}` is set in only one branch, and Warp reads it whichever was taken", node.text));
    return symbol->value;
  }
  const auto global = globals_.find(node.text);
  if (global == globals_.end() || global->second.is_none())
    fail(reason::kUndefinedName, fmt::format("`{}` is not defined", node.text));
  const Object& object = global->second;
  const Constant* constant = object.as<Constant>();
  if (object.as<Collection>() != nullptr || (constant != nullptr && constant->string() != nullptr)) {
    fail(reason::kTypeError, fmt::format("a kernel can use `{}` only inside wp.static()", node.text));
  }
  if (constant != nullptr) {
    set_symbol(node.text, new_constant(*constant));  // From here on it counts as a local.
    return symbols_.back().value;
  }
  if (const auto* type = object.as<TypeObject>()) use_struct(type->type);
  Operand operand;
  operand.object = &object;
  return operand;
}

Operand FunctionLowerer::unary(const Node& node) {
  Variable* operand = value(node[0]);
  const Constant* constant = operand->constant ? &*operand->constant : nullptr;
  if (node.op != Operator::Minus || constant == nullptr || constant->number() == nullptr ||
      constant->origin != Constant::Origin::Python) {
    return call_builtin(syntax::operator_builtin(node.op), {operand});
  }
  if (constant->as<bool>() != nullptr) fail(reason::kTypeError, "a bool cannot be negated");
  const Constant negated = *apply_unary(node.op, *constant, node).as<Constant>();
  if (!is_literal(node[0])) return new_constant(negated);
  operand->constant = negated;
  return operand;
}

// A global helper named like the operator's builtin, such as `add`, is tried first.
Operand FunctionLowerer::apply_operator(Operator op, Operand left, Operand right) {
  const std::string_view builtin = syntax::operator_builtin(op);
  if (const auto global = globals_.find(builtin); global != globals_.end()) {
    if (Overloads* const* overloads = global->second.as<Overloads*>()) {
      if (const auto result = call_helper(**overloads, {{{left, right}}})) return *result;
    } else if (global->second.is_function() && (*global->second.as<const Builtin*>())->name != builtin) {
      fail(reason::kUnsupportedFeature, fmt::format("kgen does not support binding `{}` to another builtin", builtin));
    }
  }
  const Operand result = call_builtin(builtin, {left, right});
  const Type& type = result.variable->type;
  if (type.is_integer_scalar() && op == Operator::Divide)
    warn("integer_division", "`/` on integers gives an integer in Warp");
  if ((op == Operator::Modulo || (op == Operator::FloorDivide && type.is_integer_scalar())) && type.is_numeric() &&
      !is_unsigned(type.scalar())) {
    warn("truncating_division",
         "`%` and integer `//` round towards zero in Warp, so they differ from Python's for a negative operand");
  }
  return result;
}

Variable* FunctionLowerer::compare(const Node& node) {
  std::vector<Variable*> operands = {value(node[0])};
  ir::Compare comparison;
  for (const Node* comparand : node.children.subspan(1)) {
    if (comparand->op > Operator::NotEqual)
      fail(reason::kUnsupportedSyntax,
           fmt::format("Warp does not support `{}`", syntax::operator_symbol(comparand->op)));
    operands.push_back(value((*comparand)[0]));
    comparison.operators.push_back(comparand->op);
  }
  Variable* result = new_variable(Scalar::Bool);
  for (std::size_t index = 0; index < operands.size(); ++index) {
    const Variable& operand = *operands[index];
    if (index >= 2 &&
        (operand.is_pointer || !operand.type.is(TypeKind::Scalar) || operand.type != operands[index - 1]->type)) {
      fail(reason::kTypeError, "after its first operator, a chained comparison needs scalar variables of one type");
    }
    // Warp leaves the rest to C++, which converts between scalars but compares composites only for equality.
    const bool both_scalars = operand.type.is(TypeKind::Scalar) && operands[0]->type.is(TypeKind::Scalar);
    if (!both_scalars && (!operand.type.is_composite() || operand.type != operands[0]->type ||
                          comparison.operators[0] < Operator::Equal)) {
      fail(reason::kTypeError, fmt::format("{} cannot be compared in this way", python_name(operand.type)));
    }
    comparison.operands.push_back(load(operands[index]));
  }
  comparison.result = result;
  emit(std::move(comparison));
  return result;
}

Variable* FunctionLowerer::logical(const Node& node) {
  Variable* result = new_variable(Scalar::Bool);
  emit(ir::Move{result, load(value(node[0]))});
  for (const Node* operand : node.children.subspan(1)) {
    emit(ir::If{result, node.op == Operator::Or,
                nested([&] { emit(ir::Move{result, load(value(*operand)), node.op}); })});
  }
  return result;
}

Operand FunctionLowerer::conditional(const Node& node) {
  Variable* condition = value(node[0]);
  if (condition->constant) return expression(node[is_true(*condition->constant) ? 1 : 2]);
  Operands arguments = {condition};
  const auto side = [&](int child) { arguments.emplace_back(copy_if_pointer(value(node[child]))); };
  branch(condition, [&] { side(1); }, true, [&] { side(2); });
  return call_builtin("where", std::move(arguments));
}

Variable* FunctionLowerer::make_tuple(const Operands& members) {
  std::vector<Type> types;
  Operands snapshot;
  for (const Operand& member : members) {
    const Type* type = member.type();
    if (type == nullptr || (!type->is_numeric() && !type->is(TypeKind::Struct))) {
      fail(reason::kUnsupportedFeature, "kgen supports tuples of numbers, vectors, matrices and structs only");
    }
    types.push_back(*type);
    snapshot.push_back(member.constant() != nullptr ? hold(*member.constant()) : member);
  }
  Variable* tuple = emit_call({ir::native("tuple")}, Type::tuple(std::move(types)), members);
  tuples_[tuple] = std::move(snapshot);
  return tuple;
}

}  // namespace kgen::lower
