#include "extractor/emit/adjoints.h"

#include <algorithm>

namespace kgen::emit {
namespace {

bool is_of_floats(const ir::Variable* variable) {
  const Type& type = variable->type.is(TypeKind::Tile) ? variable->type.element() : variable->type;
  return type.is_numeric() && is_float(type.scalar());
}

// The adjoint leaves the component's gradient in place, so the value that was overwritten gets it too.
bool overwrites_component(const ir::Callee& callee) {
  return (callee.intrinsic == ir::Intrinsic::UpdatePart && callee.update == ir::Update::Replace) ||
         callee.name == "transform_set_translation" || callee.name == "transform_set_rotation";
}

}  // namespace

AdjointFacts facts_of(const ir::Call& call, const Dialect& dialect) {
  if (call.arguments.empty()) return {.differentiable = false};
  if (call.callee.helper != nullptr && call.callee.helper->takes_gradients) return {.differentiable = false};
  const ir::Intrinsic intrinsic = call.callee.intrinsic;
  if (intrinsic == ir::Intrinsic::Helper || intrinsic == ir::Intrinsic::MakeStruct) return {};
  const CallTypes types{&call.arguments.front()->type, &call.arguments.back()->type,
                        call.results.empty() ? nullptr : &call.results.front()->type};
  AdjointFacts facts = adjoint_facts(call.callee.name, types, dialect);
  constexpr std::string_view kNamespace = "wp::";
  if (const std::string_view operation = call.operation; operation.starts_with(kNamespace))
    facts.differentiable &= adjoint_facts(operation.substr(kNamespace.size()), {}, dialect).differentiable;
  return facts;
}

std::vector<const ir::Function*> reached_functions(const ir::Module& module) {
  return module.helpers.empty() ? std::vector<const ir::Function*>{module.kernel.get()}
                                : ir::reached_from({module.kernel.get()});
}

std::vector<const ir::Function*> reached_by_gradients(const ir::Module& module) {
  std::vector<const ir::Function*> targets;
  const auto add_targets = [&](const ir::Function& function) {
    if (!function.takes_gradients) return;
    ir::for_each_statement(function.body, [&](const ir::Statement& statement) {
      if (const auto* gradient = std::get_if<ir::Gradient>(&statement.get())) targets.push_back(gradient->helper);
    });
  };
  add_targets(*module.kernel);
  for (const auto& helper : module.helpers) add_targets(*helper);
  return ir::reached_from(std::move(targets));
}

std::string_view known_flaw(const ir::Module& module) {
  bool atomic = false;
  bool missing = false;
  bool loop = false;
  bool overwrites = false;
  for (const ir::Function* function : reached_functions(module)) {
    missing |= function->takes_gradients;
    ir::for_each_statement(function->body, [&](const ir::Statement& statement) {
      loop |= std::visit([](const auto& item) { return requires { item.locals; }; }, statement.get());
      const auto* call = std::get_if<ir::Call>(&statement.get());
      if (call == nullptr || std::ranges::none_of(call->arguments, is_of_floats)) return;
      const ir::Callee& callee = call->callee;
      atomic |= callee.intrinsic == ir::Intrinsic::Atomic && callee.update != ir::Update::Add &&
                callee.update != ir::Update::Subtract;
      missing |= facts_of(*call, *module.dialect).loses_gradient;
      overwrites |= overwrites_component(callee);
    });
  }
  if (atomic) return "atomic";
  if (missing) return "missing_adjoint";
  if (loop) return "dynamic_loop";
  return overwrites ? "overwrites_component" : "";
}

}  // namespace kgen::emit
