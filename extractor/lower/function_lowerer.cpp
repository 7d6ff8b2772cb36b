#include "extractor/lower/function_lowerer.h"

#include <fmt/core.h>

#include <algorithm>

#include "extractor/lower/lower.h"
#include "language/native_types.h"
#include "support/utf8.h"

namespace kgen::lower {
namespace {

// Across helpers, since lowering a call lowers its helper first.
constexpr int kMaxDepth = 400;

}  // namespace

const Constant* Operand::constant() const {
  if (variable != nullptr) return variable->constant ? &*variable->constant : nullptr;
  return object != nullptr ? object->as<Constant>() : nullptr;
}

const Type* Operand::type() const {
  if (variable != nullptr) return &variable->type;
  return constant() != nullptr ? &constant()->type : nullptr;
}

Operands joined(Variable* target, const Operands& indices, std::optional<Operand> last) {
  Operands all;
  all.reserve(indices.size() + 2);
  all.emplace_back(target);
  all.insert(all.end(), indices.begin(), indices.end());
  if (last) all.push_back(*last);
  return all;
}

FunctionLowerer::Visit::Visit(FunctionLowerer& lowerer, const Node& node)
    : lowerer_(lowerer), outer_(std::exchange(lowerer.at_, &node)) {
  ModuleContext& context = lowerer.context_;
  if (++context.steps > kMaxLoweredSteps)
    lowerer.fail(reason::kLimitExceeded, fmt::format("the kernel unrolls to more than {} steps", kMaxLoweredSteps));
  if (++context.depth > kMaxDepth)
    lowerer.fail(reason::kLimitExceeded,
                 fmt::format("statements, expressions and calls nest more than {} deep", kMaxDepth));
  const int line = node.location.line;
  if (std::exchange(lowerer.line_, line) == line) return;
  const Definition& definition = lowerer.definition_;
  const int shown = definition.is_instance ? line - definition.node->first_line : line + kPreambleLines;
  lowerer.emit(ir::LineMarker{shown, python_strip(context.tree.lines[line - 1])});
}

FunctionLowerer::Visit::~Visit() {
  lowerer_.at_ = outer_;
  --lowerer_.context_.depth;
}

FunctionLowerer::FunctionLowerer(ModuleContext& context, Definition& definition)
    : context_(context),
      definition_(definition),
      globals_(context.program.globals),
      function_(std::make_unique<ir::Function>()),
      block_(&function_->body),
      at_(definition.node) {}

std::unique_ptr<ir::Function> FunctionLowerer::lower() {
  const Node& node = *definition_.node;
  function_->name = definition_.native_name;
  function_->line = definition_.is_instance ? 0 : node.first_line + kPreambleLines;
  function_->snippets = definition_.snippets;
  function_->body.reserve(64);
  for (std::size_t index = 0; index < definition_.parameters.size(); ++index) {
    Variable& parameter = function_->parameters.emplace_back(
        Variable{.type = definition_.parameters[index].type, .name = node[index].text});
    symbols_.push_back({parameter.name, &parameter});
    if (parameter.type.is(TypeKind::Array) && parameter.type.element().is(TypeKind::Struct))
      parameter.origin = place_of(&parameter);
  }
  const Visit visit(*this, node);
  for (const Node* child : node.body) {
    if (!child->is(Kind::Expression) || !is_literal((*child)[0])) statement(*child);
  }
  function_->may_fall_off_end = function_->results.size() == 1 && !node.body.back()->is(Kind::Return);
  function_->writes_memory = memory_writes_ > 0;
  check_results();
  function_->shared_bytes = helper_shared_bytes_;
  for (const Variable& variable : function_->locals) {
    if (!variable.type.is(TypeKind::Tile)) continue;
    context_.module.cooperative = true;
    function_->shared_bytes += shared_bytes_of(variable.type);
    if (function_->shared_bytes > 1 << 29)
      fail(reason::kLimitExceeded, "the tiles need more than 512 MB of shared memory");
  }
  for (const Variable& parameter : function_->parameters) {
    const bool plain_array = parameter.type.is(TypeKind::Array) && parameter.type.array_kind() != ArrayKind::Indexed;
    use_struct(plain_array ? parameter.type.element() : parameter.type);
  }
  return std::move(function_);
}

void FunctionLowerer::check_results() {
  std::vector<Type>& results = function_->results;
  if (!results.empty() && has_bare_return_) fail(reason::kTypeError, "one `return` has a value and another has none");
  definition_.results = results;
  if (!definition_.declared_result) return;
  const Type& declared = *definition_.declared_result;
  const auto expected = declared.is(TypeKind::Tuple) ? declared.members() : std::span(&declared, 1);
  if (definition_.snippets && !declared.is(TypeKind::Tuple)) results = {declared};
  const auto fits = [](const Type& wanted, const Type& given) {
    return same_for_warp(wanted, given) || wanted == erased(given);
  };
  if (!std::ranges::equal(expected, results, fits)) {
    fail(reason::kTypeError,
         fmt::format("`{}` does not return the {} that it declares", definition_.node->text, python_name(declared)));
  }
  definition_.results.assign(expected.begin(), expected.end());
}

Variable* FunctionLowerer::new_variable(const Type& type, bool is_pointer) {
  const int number = static_cast<int>(function_->locals.size());
  if (number > kMaxLoweredSteps)
    fail(reason::kLimitExceeded, fmt::format("the kernel needs more than {} variables", kMaxLoweredSteps));
  return &function_->locals.emplace_back(Variable{type, is_pointer, number});
}

Variable* FunctionLowerer::new_constant(const Constant& constant) {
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

Operand FunctionLowerer::hold(Object object) {
  Operand operand;
  operand.object = &objects_.emplace_back(std::move(object));
  return operand;
}

Variable* FunctionLowerer::as_value(Operand operand) {
  if (operand.variable != nullptr) return operand.variable;
  fail(reason::kTypeError, operand.results != nullptr  ? "several results cannot be used as one value"
                           : operand.object != nullptr ? "this is not a run-time value"
                                                       : "this call returns nothing");
}

Variable* FunctionLowerer::load(Variable* variable) {
  return variable->is_pointer ? emit_call({ir::native("load")}, variable->type, {variable}, true) : variable;
}

Variable* FunctionLowerer::copy(Variable* variable) {
  Variable* result = emit_call({ir::native("copy")}, owning(variable->type), {variable});
  if (variable->type.is(TypeKind::Tuple) && tuples_.contains(variable)) tuples_[result] = Operands(tuples_[variable]);
  return result;
}

FunctionLowerer::Symbol* FunctionLowerer::find_symbol(std::string_view name) {
  const auto found = std::ranges::find(symbols_, name, &Symbol::name);
  return found != symbols_.end() ? &*found : nullptr;
}

void FunctionLowerer::set_symbol(std::string_view name, Operand value) {
  if (value.variable != nullptr && value.variable->name.empty()) value.variable->name = name;
  if (Symbol* symbol = find_symbol(name)) {
    *symbol = {name, value};
  } else {
    if (symbols_.size() >= kMaxComponents)
      fail(reason::kLimitExceeded, fmt::format("a function has more than {} names", kMaxComponents));
    symbols_.push_back({name, value});
  }
}

// Each struct comes after those that it holds.
void FunctionLowerer::use_struct(const Type& type) {
  std::vector<Type>& known = context_.module.structs;
  if (!type.is(TypeKind::Struct) || std::ranges::count(known, type) != 0) return;
  for (const NamedType& field : type.structure().fields)
    use_struct(field.type.is(TypeKind::Array) ? field.type.element() : field.type);
  known.push_back(type);
}

void FunctionLowerer::warn(std::string_view name, std::string message) {
  std::vector<Warning>& warnings = context_.module.warnings;
  if (std::ranges::count(warnings, name, &Warning::name) == 0)
    warnings.push_back({name, std::move(message), at_->location});
}

void FunctionLowerer::fail(std::string_view reason, const std::string& message) const { refuse(reason, *at_, message); }

}  // namespace kgen::lower
