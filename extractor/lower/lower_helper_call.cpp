#include "extractor/lower/lower_helper_call.h"

#include <fmt/core.h>

#include <algorithm>

#include "extractor/lower/emit_call.h"
#include "extractor/lower/lower_call.h"
#include "extractor/lower/lower_function.h"
#include "language/native_types.h"

namespace kgen::lower {
namespace {

// Warp passes an array of any rank, and a local array, for a plain array parameter.
bool accepts(const Type& parameter, const Type& argument, bool allow_erasure) {
  if (parameter.is(TypeKind::Array) && argument.is(TypeKind::Array)) {
    return (parameter.array_kind() == ArrayKind::Indexed) == (argument.array_kind() == ArrayKind::Indexed) &&
           parameter.element() == argument.element();
  }
  return same_for_warp(parameter, argument) || (allow_erasure && parameter == erased(argument));
}

bool fits_template(const Type& parameter, const Type& argument) {
  if (parameter.is(TypeKind::Array)) {
    return argument.is(TypeKind::Array) && argument.rank() == parameter.rank() &&
           argument.array_kind() == parameter.array_kind() && fits_template(parameter.element(), argument.element());
  }
  if (parameter.is_opaque("Any")) return !argument.is(TypeKind::Tuple);
  if (!is_generic(parameter)) return same_for_warp(parameter, argument);
  if (!argument.is(TypeKind::Scalar) || argument.scalar() == Scalar::Bool) return false;
  return parameter.is_opaque("Scalar") || parameter.is_opaque("Float") == is_float(argument.scalar());
}

std::string_view name_of(const NamedType& named) { return named.name; }

// The type that each parameter would be given, defaults included; nothing if the call does not fit.
std::optional<std::vector<Type>> argument_types(const Definition& definition, const Arguments& arguments) {
  const auto bound = arguments.bind(definition.parameters, name_of);
  if (!bound) return std::nullopt;
  std::vector<Type> types;
  for (const Operand* operand : *bound) {
    const std::optional<Constant>& fallback = definition.defaults[types.size()];
    const Type* type = operand != nullptr ? operand->type() : fallback ? &fallback->type : nullptr;
    if (type == nullptr) return std::nullopt;
    types.push_back(*type);
  }
  return types;
}

}  // namespace

Definition* select_helper(Context& context, Overloads& overloads, const Arguments& arguments) {
  for (const bool allow_erasure : {false, true}) {
    for (Definition* candidate : overloads.concrete) {
      ++context.module.steps;
      const auto types = argument_types(*candidate, arguments);
      const auto fits = [&](const NamedType& parameter, const Type& type) {
        return accepts(parameter.type, type, allow_erasure);
      };
      if (types && std::ranges::equal(candidate->parameters, *types, fits)) return candidate;
    }
  }
  for (const Definition* generic : overloads.generic) {
    const auto types = argument_types(*generic, arguments);
    if (!types || !std::ranges::equal(generic->parameters, *types, fits_template, &NamedType::type)) continue;
    // Warp takes an instance's types from the positional arguments and the defaults alone.
    for (std::size_t index = arguments.positional.size(); index < types->size(); ++index) {
      if (!generic->defaults[index] || generic->defaults[index]->type != (*types)[index])
        context.fail(reason::kNoOverload, "a generic helper's types cannot come from keyword arguments");
    }
    if (generic->snippets) context.fail(reason::kUnsupportedFeature, "kgen does not support generic native snippets");
    Definition& instance = context.module.program.definitions.emplace_back(*generic);
    for (std::size_t index = 0; index < types->size(); ++index) instance.parameters[index].type = (*types)[index];
    for (const Type& type : *types) check_parameter_type(type, *context.at);
    instance.declared_result.reset();
    instance.is_instance = true;
    fold_static_calls(instance, context.globals, context.module.tree);
    overloads.concrete.push_back(&instance);
    return &instance;
  }
  return nullptr;
}

const ir::Function& lowered_helper(Context& context, Definition& definition) {
  if (definition.lowered != nullptr) return *definition.lowered;
  if (std::exchange(definition.is_being_lowered, true))
    context.fail(reason::kRecursion, fmt::format("`{}` calls itself", definition.node->text));
  auto function = lower_function(context.module, definition);
  definition.lowered = context.module.ir.helpers.emplace_back(std::move(function)).get();
  return *definition.lowered;
}

std::optional<Operand> call_helper(Context& context, Overloads& overloads, const Arguments& arguments) {
  Definition* definition = select_helper(context, overloads, arguments);
  if (definition == nullptr) return std::nullopt;
  const ir::Function& helper = lowered_helper(context, *definition);
  context.memory_writes += static_cast<int>(helper.writes_memory);
  context.helper_shared_bytes = std::max(context.helper_shared_bytes, helper.shared_bytes);
  Operands passed;
  const auto bound = arguments.bind(definition->parameters, name_of);
  for (const Operand* given : *bound)
    passed.push_back(given != nullptr ? *given : context.hold(*definition->defaults[passed.size()]));
  return emit_call(context,
                   {{.intrinsic = ir::Intrinsic::Helper, .name = helper.name, .global = true, .helper = &helper}},
                   definition->results, passed);
}

Operand construct_struct(Context& context, const Type& type, const Arguments& arguments) {
  const StructType& definition = type.structure();
  Operands passed;
  if (arguments.size() > 0) {
    const auto bound = arguments.bind(definition.fields, name_of);
    for (const NamedType& field : definition.fields) {
      const Operand* given = bound ? (*bound)[passed.size()] : nullptr;
      if (given == nullptr || given->type() == nullptr || !accepts(field.type, *given->type(), false))
        fail_overload(context, definition.name, arguments);
      passed.push_back(*given);
    }
    if (!bound) fail_overload(context, definition.name, arguments);
  }
  return emit_call(context, {{ir::Intrinsic::MakeStruct, definition.native_name, true}}, type, passed);
}

}  // namespace kgen::lower
