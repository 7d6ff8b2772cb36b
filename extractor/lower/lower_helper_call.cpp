// Calls of @wp.func helpers and of struct constructors.

#include <fmt/core.h>

#include <algorithm>

#include "extractor/lower/function_lowerer.h"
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

Definition* FunctionLowerer::select_helper(Overloads& overloads, const Arguments& arguments) {
  for (const bool allow_erasure : {false, true}) {
    for (Definition* candidate : overloads.concrete) {
      ++context_.steps;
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
        fail(reason::kNoOverload, "a generic helper's types cannot come from keyword arguments");
    }
    if (generic->snippets) fail(reason::kUnsupportedFeature, "kgen does not support generic native snippets");
    Definition& instance = context_.program.definitions.emplace_back(*generic);
    for (std::size_t index = 0; index < types->size(); ++index) instance.parameters[index].type = (*types)[index];
    for (const Type& type : *types) check_parameter_type(type, *at_);
    instance.declared_result.reset();
    instance.is_instance = true;
    fold_static_calls(instance, globals_, context_.tree);
    overloads.concrete.push_back(&instance);
    return &instance;
  }
  return nullptr;
}

const ir::Function& FunctionLowerer::lowered_helper(Definition& definition) {
  if (definition.lowered != nullptr) return *definition.lowered;
  if (std::exchange(definition.is_being_lowered, true))
    fail(reason::kRecursion, fmt::format("`{}` calls itself", definition.node->text));
  auto function = std::make_unique<FunctionLowerer>(context_, definition)->lower();
  definition.lowered = context_.module.helpers.emplace_back(std::move(function)).get();
  return *definition.lowered;
}

std::optional<Operand> FunctionLowerer::call_helper(Overloads& overloads, const Arguments& arguments) {
  Definition* definition = select_helper(overloads, arguments);
  if (definition == nullptr) return std::nullopt;
  const ir::Function& helper = lowered_helper(*definition);
  memory_writes_ += static_cast<int>(helper.writes_memory);
  helper_shared_bytes_ = std::max(helper_shared_bytes_, helper.shared_bytes);
  Operands passed;
  const auto bound = arguments.bind(definition->parameters, name_of);
  for (const Operand* given : *bound)
    passed.push_back(given != nullptr ? *given : hold(*definition->defaults[passed.size()]));
  return emit_call({{.intrinsic = ir::Intrinsic::Helper, .name = helper.name, .global = true, .helper = &helper}},
                   definition->results, passed);
}

Operand FunctionLowerer::construct_struct(const Type& type, const Arguments& arguments) {
  const StructType& definition = type.structure();
  Operands passed;
  if (arguments.size() > 0) {
    const auto bound = arguments.bind(definition.fields, name_of);
    for (const NamedType& field : definition.fields) {
      const Operand* given = bound ? (*bound)[passed.size()] : nullptr;
      if (given == nullptr || given->type() == nullptr || !accepts(field.type, *given->type(), false))
        fail_overload(definition.name, arguments);
      passed.push_back(*given);
    }
    if (!bound) fail_overload(definition.name, arguments);
  }
  return emit_call({{ir::Intrinsic::MakeStruct, definition.native_name, true}}, type, passed);
}

}  // namespace kgen::lower
