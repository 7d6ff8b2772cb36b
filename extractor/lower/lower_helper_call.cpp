#include <fmt/core.h>

#include <algorithm>

#include "extractor/lower/generic_type.h"
#include "extractor/lower/handlers.h"
#include "language/native_types.h"
#include "support/hash.h"
#include "support/ranges.h"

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

std::string_view name_of(const NamedType& named) { return named.name; }

// The type that each parameter would be given, defaults included; nothing if the call does not fit.
std::optional<std::vector<Type>> argument_types(const Definition& definition, const Arguments& arguments) {
  const auto bound = arguments.bind(definition.parameters, name_of);
  if (!bound) return std::nullopt;
  std::vector<Type> types;
  for (const Operand* operand : *bound) {
    const std::optional<Constant>& fallback = definition.defaults[types.size()];
    const Type* type = operand != nullptr ? operand->type() : fallback ? &fallback->type : nullptr;
    const bool is_function = operand != nullptr && operand->object != nullptr && operand->object->is_function();
    if (type == nullptr && !is_function) return std::nullopt;
    types.push_back(is_function ? Type::opaque("Function") : *type);
  }
  return types;
}

// What Warp hashes of a function that is passed: its key and its name in C++.
std::string helper_identity_of(Context& context, const Object& function) {
  if (const Overloads* overloads = helpers_of(function, context.module.program, *context.at))
    return overloads->first->key + overloads->first->native_name;
  const Builtin& builtin = **function.as<const Builtin*>();
  if (builtin.overloads.empty() || builtin.name.starts_with("atomic_"))
    context.fail(reason::kUnsupportedFeature, "kgen does not support passing wp.{}", builtin.name);
  return fmt::format("{}{}", builtin.name, builtin.overloads[0].native_name);
}

// Warp makes a copy of the helper for each set of functions that it is given.
Definition& specialized(Context& context, Definition& helper, std::span<const Operand* const> bound) {
  std::string identity = helper.native_name;
  Names functions;
  for (std::size_t index = 0; index < bound.size(); ++index) {
    if (!helper.parameters[index].type.is_opaque("Function")) continue;
    functions[(*helper.node)[index].text] = *bound[index]->object;
    identity += helper.parameters[index].name + helper_identity_of(context, *bound[index]->object);
  }
  if (functions.empty()) return helper;
  if (helper.custom_gradient != nullptr || helper.custom_replay != nullptr || helper.snippets)
    context.fail(reason::kTypeError, "a helper that takes a function cannot be native, or have a gradient or replay");
  const std::string name = fmt::format("{}_callable_{}", helper.native_name, to_hex(sha256(identity)).substr(0, 12));
  std::deque<Definition>& all = context.module.program.definitions;
  const auto made = std::ranges::find_if(all, [&](const Definition& other) {
    return other.native_name == name &&
           std::ranges::equal(other.parameters, helper.parameters, {}, &NamedType::type, &NamedType::type);
  });
  if (made != all.end()) return *made;
  Definition& copy = all.emplace_back(helper);
  copy.native_name = name;
  copy.given_functions = std::move(functions);
  copy.is_instance = true;
  fold_static_calls(copy);
  return copy;
}

Variable* reference_to(Context& context, Operand operand) {
  Variable* variable = context.as_value(operand);
  if (variable->is_pointer && !variable->is_in_temporary) return variable;
  if (variable->constant) context.fail(reason::kConstantMutated, "a constant cannot be passed for a wp.ref");
  if (!context.is_named(variable))
    context.fail(reason::kUnsupportedFeature, "kgen supports a variable, an element or a field for a wp.ref only");
  return &context.function.members.emplace_back(
      Variable{.type = variable->type, .is_pointer = true, .address_of = variable});
}

// Warp differentiates such a call only through an adjoint that is written by hand.
void check_reference_call(Context& context, const Definition& helper) {
  if (helper.custom_gradient == nullptr && (!helper.snippets || helper.snippets->adjoint.empty()))
    return context.forbid_adjoint("Warp accepts a call with a wp.ref only with enable_backward=False");
  context.function.unknown_adjoint =
      Refusal(reason::kUnsupportedFeature, "kgen does not differentiate a call with a wp.ref", context.at->location);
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
    fold_static_calls(instance);
    overloads.concrete.push_back(&instance);
    return &instance;
  }
  return nullptr;
}

const ir::Function& lowered_helper(Context& context, Definition& definition) {
  if (std::exchange(definition.is_being_lowered, true) && definition.lowered == nullptr)
    context.fail(reason::kRecursion, "`{}` calls itself", definition.node->text);
  try {
    lower_helper(context.module, definition);
  } catch (const Refusal& refusal) {
    if (definition.home == &context.module.program.home) throw;
    context.fail(refusal.reason(), "in wp.{}, {}", definition.key, refusal.what());
  }
  // Warp prints such a helper after the others, which then do not compile.
  if (definition.lowered->takes_gradients && !context.is_kernel())
    context.fail(reason::kUnsupportedFeature, "only a kernel can call a helper that uses wp.grad");
  return *definition.lowered;
}

std::optional<Operand> call_helper(Context& context, Overloads& overloads, const Arguments& arguments) {
  Definition* definition = select_helper(context, overloads, arguments);
  if (definition == nullptr) return std::nullopt;
  const auto bound = *arguments.bind(definition->parameters, name_of);
  definition = &specialized(context, *definition, bound);
  const ir::Function& helper = lowered_helper(context, *definition);
  context.memory_writes += static_cast<int>(helper.writes_memory);
  context.helper_shared_bytes = std::max(context.helper_shared_bytes, helper.shared_bytes);
  Operands passed;
  for (std::size_t index = 0; index < bound.size(); ++index) {
    if (definition->parameters[index].type.is_opaque("Function")) continue;
    const Operand given = bound[index] != nullptr ? *bound[index] : context.hold(*definition->defaults[index]);
    passed.push_back(definition->by_reference[index] ? reference_to(context, given) : given);
  }
  if (contains(definition->by_reference, true)) check_reference_call(context, *definition);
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
