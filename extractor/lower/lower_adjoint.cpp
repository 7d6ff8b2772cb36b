#include "extractor/lower/handlers.h"
#include "language/native_types.h"

namespace kgen::lower {
namespace {

// A variable, or a field of a struct that is held by value.
const Variable* differentiated(Context& context, const Node& node) {
  if (!node.is(Kind::Attribute)) {
    const Variable* variable = lower_value(context, node);
    const bool is_view = variable->type.is(TypeKind::Array) && variable->number >= 0;
    if (variable->is_pointer || is_view)
      context.fail(reason::kUnsupportedFeature, "kgen supports wp.adjoint of a variable or of its fields only");
    return variable;
  }
  const Visit visit(context, node);
  const Variable* owner = differentiated(context, node[0]);
  const Type* type = owner->type.is(TypeKind::Struct) ? find_field(owner->type, node.text) : nullptr;
  if (type == nullptr) context.fail(reason::kTypeError, "wp.adjoint takes a field of a struct only");
  return &context.function.members.emplace_back(Variable{.type = *type, .name = node.text, .owner = owner});
}

}  // namespace

Variable* lower_adjoint(Context& context, const Node& subscript) {
  if (context.function.role != ir::Role::CustomGradient)
    context.fail(reason::kUnsupportedFeature, "kgen supports wp.adjoint in a @wp.func_grad only");
  if (!subscript[0][0].is(Kind::Name)) context.fail(reason::kUnsupportedFeature, "write this as wp.adjoint[...]");
  const Variable* of = differentiated(context, subscript[1]);
  return &context.function.members.emplace_back(Variable{.type = of->type, .adjoint_of = of});
}

void store_adjoint(Context& context, const Node& subscript, const Variable* value) {
  const Variable* target = lower_adjoint(context, subscript);
  if (value->is_pointer)
    context.fail(reason::kTypeError, "Warp's C++ for an adjoint that is set straight from memory does not compile");
  context.emit(ir::Move{target, value});
}

}  // namespace kgen::lower
