#include "extractor/lower/context.h"

#include <algorithm>

#include "extractor/lower/lower.h"
#include "support/ranges.h"
#include "support/utf8.h"

namespace kgen::lower {
namespace {

// Across helpers, since lowering a call lowers its helper first.
constexpr int kMaxDepth = 400;

}  // namespace

Visit::Visit(Context& context, const Node& node) : context_(context), outer_(std::exchange(context.at, &node)) {
  ModuleContext& module = context.module;
  if (++module.steps > kMaxLoweredSteps)
    context.fail(reason::kLimitExceeded, "the kernel unrolls to more than {} steps", kMaxLoweredSteps);
  if (++module.depth > kMaxDepth)
    context.fail(reason::kLimitExceeded, "statements, expressions and calls nest more than {} deep", kMaxDepth);
  const int line = node.location.line;
  if (std::exchange(context.line_, line) == line) return;
  const Definition& definition = context.definition;
  const int shown = definition.is_instance ? line - definition.node->first_line : line + definition.home->lines_above;
  context.emit(ir::LineMarker{shown, python_strip(definition.home->tree->lines[line - 1])});
}

Visit::~Visit() {
  context_.at = outer_;
  --context_.module.depth;
}

Context::Context(ModuleContext& module, Definition& definition, ir::Function& function)
    : module(module),
      definition(definition),
      function(function),
      rules(module.program.dialect->codegen),
      globals(definition.home->globals),
      at(definition.node),
      block_(&function.body) {
  symbols.reserve(32);
}

Variable* Context::new_variable(const Type& type, bool is_pointer) {
  const int number = static_cast<int>(function.locals.size());
  if (number > kMaxLoweredSteps)
    fail(reason::kLimitExceeded, "the kernel needs more than {} variables", kMaxLoweredSteps);
  Variable& variable = function.locals.emplace_back();
  variable.type = type;
  variable.is_pointer = is_pointer;
  variable.number = number;
  return &variable;
}

Variable* Context::new_constant(const Constant& constant) {
  if (constant.origin > Constant::Origin::WarpScalar) {
    fail(reason::kTypeError,
         "Warp cannot use an enum member or NumPy scalar held in a plain name: convert it with int() or float()");
  }
  if (constant.string() != nullptr && constant.string()->find('"') != std::string::npos) {
    fail(reason::kUnsupportedFeature, "Warp does not escape a double quote in a string");
  }
  Variable* variable = new_variable(constant.type);
  variable->constant = constant;
  return variable;
}

Operand Context::hold(Object object) {
  Operand operand;
  operand.object = &objects_.emplace_back(std::move(object));
  return operand;
}

Variable* Context::as_value(Operand operand) const {
  if (operand.variable != nullptr) return operand.variable;
  fail(reason::kTypeError, operand.results != nullptr  ? "several results cannot be used as one value"
                           : operand.object != nullptr ? "this is not a run-time value"
                                                       : "this call returns nothing");
}

bool Context::is_reference(std::string_view name) const {
  return std::ranges::any_of(function.parameters, [&](const Variable& it) { return it.is_pointer && it.name == name; });
}

Symbol* Context::find_symbol(std::string_view name) {
  if (name.empty()) return nullptr;
  // The last letter rules out most names of the same length, without a call of memcmp.
  return find_where(symbols, [&](const Symbol& it) { return it.name.ends_with(name.back()) && it.name == name; });
}

void Context::set_symbol(std::string_view name, Operand value) {
  if (value.variable != nullptr && value.variable->name.empty()) value.variable->name = name;
  if (Symbol* symbol = find_symbol(name)) {
    *symbol = {name, value};
  } else {
    if (symbols.size() >= kMaxComponents)
      fail(reason::kLimitExceeded, "a function has more than {} names", kMaxComponents);
    symbols.push_back({name, value});
  }
}

bool Context::is_named(const Variable* variable) const {
  return std::ranges::any_of(symbols, [&](const Symbol& symbol) { return symbol.value.variable == variable; });
}

// Each struct comes after those that it holds.
void Context::use_struct(const Type& type) {
  std::vector<Type>& known = module.ir.structs;
  if (!type.is(TypeKind::Struct) || contains(known, type)) return;
  for (const NamedType& field : type.structure().fields) use_struct(held_type(field.type));
  known.push_back(type);
}

void Context::warn(std::string_view name, std::string message) {
  std::vector<Warning>& warnings = module.ir.warnings;
  if (definition.home == &module.program.home && !contains(warnings, name, &Warning::name))
    warnings.push_back({name, std::move(message), at->location});
}

void Context::forbid_adjoint(const std::string& message) {
  const Program& program = module.program;
  function.adjoint_error = message;
  if (program.kernel_enables_backward == true) fail(reason::kTypeError, message);
  if (program.kernel_enables_backward.value_or(program.module_enables_backward)) warn("forward_only", message);
}

void Context::fail(std::string_view reason, const std::string& message) const { refuse(reason, *at, message); }

const Object* Context::folded(const Node& node) const {
  return node.is(Kind::Call) && !definition.folded.empty() ? lookup(definition.folded, &node) : nullptr;
}

// To Warp a folded wp.static() is a literal like any other.
bool Context::is_literal(const Node& node) const {
  return node.is_literal() || (folded(node) != nullptr && !folded(node)->is_function());
}

}  // namespace kgen::lower
