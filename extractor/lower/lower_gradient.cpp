#include <algorithm>

#include "extractor/lower/handlers.h"
#include "support/ranges.h"

namespace kgen::lower {
namespace {

[[noreturn]] void refuse_gradient(Context& context, std::string_view what) {
  context.fail(reason::kUnsupportedFeature, "kgen does not support wp.grad {}", what);
}

void check_differentiable(Context& context, const Definition& helper) {
  const std::vector<const ir::Function*> reached = ir::reached_from({helper.lowered});
  const bool needs_others = reached.size() > 1 || helper.custom_gradient != nullptr || helper.custom_replay != nullptr;
  if (needs_others && !context.rules.grad_reaches_callees)
    refuse_gradient(context, "of a helper that needs others, which this Warp may leave out");
  for (const ir::Function* function : reached) {
    if (function->takes_gradients) refuse_gradient(context, "of a helper that uses wp.grad");
    if (function->shared_bytes > 0) refuse_gradient(context, "of a helper that uses shared tiles");
    if (!function->adjoint_error.empty()) refuse_gradient(context, "of a helper that has no adjoint");
    if (function->unknown_adjoint) throw Refusal(*function->unknown_adjoint);
  }
}

// Warp spells each member as the helper's annotation does.
Variable* new_tuple(Context& context, const Definition& helper) {
  std::vector<Type> members;
  std::uint64_t python_types = 0;
  for (const NamedType& parameter : helper.parameters) {
    const Node& annotation = *(*helper.node)[members.size()].annotation;
    const Object written = Evaluator(helper.home->globals).evaluate(annotation);
    const auto* type = written.as<TypeObject>();
    if (type == nullptr || members.size() == 64) refuse_evaluation(annotation);
    if (type->is_python_builtin && !helper.is_instance) python_types |= std::uint64_t{1} << members.size();
    members.push_back(parameter.type);
  }
  Variable* tuple = context.new_variable(Type::tuple(std::move(members)));
  tuple->python_types = python_types;
  return tuple;
}

}  // namespace

GradientOf gradient_of(const Arguments& arguments, const Node& at) {
  if (arguments.size() != 1 || arguments.positional.empty()) refuse(reason::kTypeError, at, "wp.grad takes a function");
  Overloads* const* helpers = arguments.positional[0].as<Overloads*>();
  if (helpers == nullptr) refuse(reason::kUnsupportedFeature, at, "kgen supports wp.grad of a @wp.func only");
  return {*helpers};
}

Operand call_gradient(Context& context, GradientOf gradient, const Arguments& arguments) {
  if (context.function.role != ir::Role::Plain) refuse_gradient(context, "in a custom gradient or replay");
  Definition* definition = select_helper(context, *gradient.helpers, arguments);
  if (definition == nullptr) fail_overload(context, "the function", arguments);
  const std::vector<NamedType>& parameters = definition->parameters;
  const auto is_plain = [](const NamedType& parameter) {
    return parameter.type.is_numeric() || parameter.type.is(TypeKind::Array) || parameter.type.is(TypeKind::Struct);
  };
  if (parameters.empty() || !std::ranges::all_of(parameters, is_plain) || contains(definition->by_reference, true) ||
      arguments.size() != parameters.size())
    refuse_gradient(context, "with defaults, or with parameters other than numbers, arrays and structs");
  const ir::Function& helper = lowered_helper(context, *definition);
  if (definition->results.size() != 1 || !definition->results[0].is_numeric())
    refuse_gradient(context, "of a helper that does not return one number, vector or matrix");
  check_differentiable(context, *definition);
  context.function.takes_gradients = true;
  context.memory_writes += static_cast<int>(helper.writes_memory);

  ir::Gradient statement{&helper};
  const auto bound = *arguments.bind(parameters, [](const NamedType& it) { return std::string_view(it.name); });
  for (const Operand* argument : bound) statement.arguments.push_back(emit_load(context, context.as_value(*argument)));
  Variable* result = nullptr;
  for (const NamedType& parameter : parameters)
    statement.gradients.push_back(result = context.new_variable(parameter.type));
  statement.seed = context.new_variable(definition->results[0]);
  if (parameters.size() > 1) statement.tuple = result = new_tuple(context, *definition);
  context.emit(std::move(statement));
  return result;
}

}  // namespace kgen::lower
