
#include "extractor/lower/handlers.h"

namespace kgen::lower {

Operand emit_call(Context& context, ir::Call call, std::span<const Type> results, const Operands& arguments,
                  bool keep_first_pointer) {
  Operand result;
  if (results.size() == 1) {
    result = context.new_variable(results[0]);
    call.results = {result.variable};
  } else if (!results.empty()) {
    std::vector<Variable*>& list = context.result_lists.emplace_back();
    for (const Type& type : results) list.push_back(context.new_variable(type));
    call.results.assign(list.begin(), list.end());
    result.results = &list;
  }
  call.arguments.reserve(arguments.size());
  for (const Operand& argument : arguments) {
    call.arguments.push_back(argument.variable == nullptr && argument.constant() != nullptr
                                 ? context.new_constant(*argument.constant())
                                 : context.as_value(argument));
  }
  for (std::size_t index = keep_first_pointer ? 1 : 0; index < arguments.size(); ++index) {
    Variable* argument = arguments[index].variable;
    if (argument == nullptr || !argument->is_pointer) continue;
    if (call.callee.intrinsic == ir::Intrinsic::Helper && call.callee.helper->parameters[index].is_pointer) continue;
    Variable* loaded = emit_load(context, argument);
    loaded->stands_for = argument;
    call.arguments[index] = loaded;
  }
  context.emit(std::move(call));
  return result;
}

Variable* emit_call(Context& context, ir::Call call, const Type& result, const Operands& arguments,
                    bool keep_first_pointer) {
  return emit_call(context, std::move(call), std::span(&result, 1), arguments, keep_first_pointer).variable;
}

Variable* emit_load(Context& context, Variable* variable) {
  if (!variable->is_pointer) return variable;
  static const ir::Callee kLoad = ir::native("load");
  if (variable->array == nullptr) return emit_call(context, {kLoad}, variable->type, {variable}, true);
  Variable* rank = context.new_constant(python_int(variable->array->type.rank()));
  return emit_call(context, {kLoad}, variable->type, {variable, variable->array, rank}, true);
}

Operands load_all(Context& context, Operands operands) {
  for (Operand& operand : operands) {
    if (operand.variable != nullptr) operand = emit_load(context, operand.variable);
  }
  return operands;
}

Variable* emit_copy(Context& context, Variable* variable) {
  Variable* result = emit_call(context, {ir::native("copy")}, owning(variable->type), {variable});
  if (variable->type.is(TypeKind::Tuple) && variable->number >= 0) result->python_types = variable->python_types;
  if (variable->type.is(TypeKind::Tuple) && context.tuples.contains(variable))
    context.tuples[result] = Operands(context.tuples[variable]);
  return result;
}

Variable* copy_if_pointer(Context& context, Variable* variable) {
  return variable->is_pointer ? emit_copy(context, variable) : variable;
}

}  // namespace kgen::lower
