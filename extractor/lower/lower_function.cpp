#include <algorithm>

#include "extractor/lower/handlers.h"
#include "language/native_types.h"

namespace kgen::lower {
namespace {

void check_results(Context& context) {
  std::vector<Type>& results = context.function.results;
  if (!results.empty() && context.has_bare_return)
    context.fail(reason::kTypeError, "one `return` has a value and another has none");
  context.definition.results = results;
  if (!context.definition.declared_result) return;
  const Type& declared = *context.definition.declared_result;
  const auto expected = declared.is(TypeKind::Tuple) ? declared.members() : std::span(&declared, 1);
  if (context.definition.snippets && !declared.is(TypeKind::Tuple)) results = {declared};
  const auto fits = [](const Type& wanted, const Type& given) {
    return same_for_warp(wanted, given) || wanted == erased(given);
  };
  if (!std::ranges::equal(expected, results, fits)) {
    context.fail(reason::kTypeError, "`{}` does not return the {} that it declares", context.definition.node->text,
                 python_name(declared));
  }
  context.definition.results.assign(expected.begin(), expected.end());
}

void check_gradient_parameters(const Definition& helper) {
  const Definition& gradient = *helper.custom_gradient;
  if (!std::ranges::equal(std::span(gradient.parameters).subspan(helper.parameters.size()), helper.lowered->results,
                          same_for_warp, &NamedType::type))
    refuse(reason::kTypeError, *gradient.node, "a custom gradient takes the helper's parameters, then its results");
}

}  // namespace

std::unique_ptr<ir::Function> lower_function(ModuleContext& module, Definition& definition) {
  auto function = std::make_unique<ir::Function>();
  Context context(module, definition, *function);
  const Node& node = *definition.node;
  function->name = definition.native_name;
  function->line = definition.is_instance ? 0 : node.first_line + definition.home->lines_above;
  function->file = definition.home->path;
  function->role = definition.role;
  function->snippets = definition.snippets;
  function->inlining = definition.inlining;
  function->body.reserve(64);
  for (std::size_t index = 0; index < definition.parameters.size(); ++index) {
    if (const auto given = definition.given_functions.find(node[index].text);
        given != definition.given_functions.end()) {
      context.symbols.push_back({given->first, context.hold(given->second)});
      continue;
    }
    Variable& parameter = function->parameters.emplace_back(Variable{.type = definition.parameters[index].type,
                                                                     .is_pointer = definition.by_reference[index],
                                                                     .name = node[index].text,
                                                                     .python_types = definition.python_types[index]});
    context.symbols.push_back({parameter.name, &parameter});
    if (parameter.type.is(TypeKind::Array) || parameter.is_pointer)
      parameter.origin = &function->places.emplace_back(ir::Place{ir::Place::Kind::Root, nullptr, {&parameter}});
  }
  const Visit visit(context, node);
  for (const Node* child : node.body) {
    if (!child->is(Kind::Expression) || !context.is_literal((*child)[0])) lower_statement(context, *child);
  }
  function->may_fall_off_end = function->results.size() == 1 && !node.body.back()->is(Kind::Return);
  function->writes_memory = context.memory_writes > 0;
  check_results(context);
  function->shared_bytes = context.helper_shared_bytes;
  for (const Variable& variable : function->locals) {
    if (!variable.type.is(TypeKind::Tile)) continue;
    module.ir.cooperative = true;
    function->shared_bytes += shared_bytes_of(variable.type);
    if (function->shared_bytes > 1 << 29)
      context.fail(reason::kLimitExceeded, "the tiles need more than 512 MB of shared memory");
  }
  for (const Variable& parameter : function->parameters) {
    const Type& type = parameter.type;
    const bool looks_inside = type.is(TypeKind::Array) &&
                              (type.array_kind() != ArrayKind::Indexed || context.rules.indexed_arrays_use_structs);
    context.use_struct(looks_inside ? type.element() : type);
  }
  return function;
}

ir::Function& lower_helper(ModuleContext& module, Definition& definition) {
  if (definition.lowered != nullptr) return *definition.lowered;
  auto function = lower_function(module, definition);
  module.lowered_helpers.push_back(&definition);
  return *(definition.lowered = module.ir.helpers.emplace_back(std::move(function)).get());
}

void lower_callbacks(ModuleContext& module) {
  for (std::size_t next = 0; next < module.lowered_helpers.size(); ++next) {
    const Definition& helper = *module.lowered_helpers[next];
    if (helper.custom_gradient != nullptr) {
      check_gradient_parameters(helper);
      ir::Function& gradient = lower_helper(module, *helper.custom_gradient);
      gradient.inputs = helper.parameters.size();
      helper.lowered->custom_gradient = &gradient;
    }
    if (helper.custom_replay != nullptr) helper.lowered->custom_replay = &lower_helper(module, *helper.custom_replay);
  }
}

}  // namespace kgen::lower
