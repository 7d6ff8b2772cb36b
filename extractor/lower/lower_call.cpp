#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>

#include "extractor/lower/handlers.h"
#include "extractor/lower/library.h"
#include "support/ranges.h"

namespace kgen::lower {
namespace {

bool is_type_query(const Node& node) { return node.is(Kind::Call) && node[0].is_name("type"); }

bool is_signed_literal(const Context& context, const Node& node) {
  return context.is_literal(node.is(Kind::Unary) && node.op == Operator::Minus ? node[0] : node);
}

// Warp goes by the last name in the call if any builtin has it, so math.sin and np.sqrt are Warp's own.
const Builtin* builtin_called_through(const Object& callee, const Node& function, const Dialect& dialect) {
  if (const auto* builtin = callee.as<const Builtin*>()) return *builtin;
  if (const Builtin* named = find_builtin(function.text, dialect)) return named;
  const auto* object = callee.as<TypeObject>();
  if (object == nullptr) return nullptr;
  switch (object->type.kind()) {
    case TypeKind::Vector: return find_builtin("vector", dialect);
    case TypeKind::Matrix: return find_builtin("matrix", dialect);
    case TypeKind::Quaternion: return find_builtin("quaternion", dialect);
    case TypeKind::Transform: return find_builtin("transformation", dialect);
    case TypeKind::Scalar:
      return find_builtin(object->is_python_builtin ? python_name(object->type) : scalar_name(object->type.scalar()),
                          dialect);
    default: return nullptr;
  }
}

[[noreturn]] void refuse_python_call(Context& context, const Node& function) {
  context.fail(reason::kTypeError, "a kernel cannot call `{:.60}`, which is neither a builtin of Warp nor a @wp.func",
               function.source);
}

// Warp looks for an unknown name in its own module. That has these for Python's use, and the call goes to the builtin.
bool shares_name_with_host(std::string_view name) {
  return name.starts_with("matrix_from_") || name == "array" || name == "empty" || name == "tile" || name == "zeros";
}

// Warp may yet call a builtin that has the name of the Python object.
[[noreturn]] void refuse_call(Context& context, const Node& function, std::string_view name) {
  if (!is_unsupported_builtin(name) && find_builtin(name, *context.globals.dialect) == nullptr)
    refuse_python_call(context, function);
  context.fail(reason::kUnsupportedFeature, "kgen does not support {}() in a kernel", name);
}

Constant default_constant(std::string_view literal, const TypePattern& pattern) {
  const double value = std::stod(std::string(literal));
  Constant constant =
      literal.find_first_of(".ei") != std::string_view::npos ? python_constant(value) : python_int(std::lround(value));
  PatternBindings unused;
  if (!pattern.match(constant.type, unused))
    constant = {pattern.instantiate(unused), constant.value, Constant::Origin::WarpScalar};
  return constant;
}

// Warp evaluates an argument twice, as an expression and as a dotted name, so `wp.pi` gets two variables.
Operand lower_argument(Context& context, const Node& node) {
  const Node& root = syntax::attribute_root(node);
  const bool is_local = root.is(Kind::Name) && context.find_symbol(root.text) != nullptr;
  if (is_local || (!root.is(Kind::Name) && !is_type_query(root))) return lower_expression(context, node);
  const Visit visit(context, node);
  const Operand first =
      root.is(Kind::Name) && context.globals.contains(root.text) ? lower_expression(context, node) : Operand();
  auto object = resolve_statically(context, node);
  if (!object) return first != Operand() ? first : lower_expression(context, node);
  const Constant* constant = object->as<Constant>();
  return constant != nullptr ? context.new_constant(without_enum(*constant)) : context.hold(std::move(*object));
}

Operand deferred_static(Context& context, const Node& call) {
  Names constants;
  Evaluator::VariableTypes types;
  syntax::walk(call, [&](const Node& node) {
    ++context.module.steps;
    const Symbol* symbol = node.is(Kind::Name) ? context.find_symbol(node.text) : nullptr;
    const Variable* variable = symbol != nullptr ? symbol->value.variable : nullptr;
    if (variable != nullptr && !variable->is_pointer) types[node.text] = variable->type;
    if (variable != nullptr && variable->constant) constants[node.text] = *variable->constant;
  });
  return static_value(
      context, evaluate_static(Evaluator(context.globals, &constants, &types), call, *context.definition.home->tree));
}

std::optional<Operand> call_overload(Context& context, const BuiltinOverload& overload, const Arguments& arguments) {
  if (arguments.size() > overload.parameters.size()) return std::nullopt;
  if (arguments.expected_results > 0 && std::ssize(overload.results) != arguments.expected_results) return std::nullopt;
  PatternBindings bindings;
  ir::Call call;
  Operands passed;
  std::size_t used = 0;
  for (std::size_t index = 0; index < overload.parameters.size(); ++index) {
    const BuiltinParameter& parameter = overload.parameters[index];
    const Operand* given = arguments.find(index, parameter.name);
    if (given == nullptr && parameter.default_value.empty()) return std::nullopt;
    used += given != nullptr;
    const Operand operand =
        given != nullptr ? *given : context.hold(default_constant(parameter.default_value, parameter.pattern));
    if (parameter.name == "dtype") {
      const auto* type = operand.as<TypeObject>();
      if (type == nullptr || is_generic(type->type) || !parameter.pattern.match(type->type, bindings))
        return std::nullopt;
      call.template_arguments.push_back(type->is_python_builtin ? ir::TemplateArgument(python_name(type->type))
                                                                : type->type);
      continue;
    }
    if (operand.type() == nullptr || !parameter.pattern.match(*operand.type(), bindings)) return std::nullopt;
    passed.reserve(overload.parameters.size());
    passed.push_back(operand);
  }
  if (used != arguments.size()) return std::nullopt;
  call.callee = ir::native(overload.native_name, overload.global);
  if (overload.results.size() == 1)
    return emit_call(context, std::move(call), overload.results[0].instantiate(bindings), passed);
  const auto results = transformed(overload.results, [&](const TypePattern& it) { return it.instantiate(bindings); });
  return emit_call(context, std::move(call), results, passed);
}

// Which of Warp's generic builtins take a handle is a matter of chance, so kgen only moves handles and queries them.
void check_handles(Context& context, const Builtin& builtin, const Arguments& arguments) {
  const auto holds_handles = [](const Operand& operand) {
    const auto* named = operand.as<TypeObject>();
    const Type* type = named != nullptr ? &named->type : operand.type();
    return type != nullptr && held_type(*type).is_handle();
  };
  if (std::ranges::none_of(arguments.positional, holds_handles) &&
      std::ranges::none_of(arguments.keywords | std::views::values, holds_handles))
    return;
  constexpr std::array kMoves = {"address", "array_store", "assign", "len", "uint64", "view", "where"};
  const bool is_query = !builtin.overloads.empty() && !builtin.overloads[0].parameters.empty() &&
                        builtin.overloads[0].parameters[0].name == "id";
  if (!is_query && !contains(kMoves, builtin.name))
    context.fail(reason::kUnsupportedFeature, "kgen does not support `{}` on a wp.handle", builtin.name);
}

Arguments lower_arguments(Context& context, const Node& call) {
  Arguments arguments;
  arguments.positional.reserve(call.children.size() - 1);
  for (const Node* child : call.children.subspan(1)) {
    if (child->is(Kind::Keyword)) {
      if (arguments.keyword(child->text) != nullptr)
        context.fail(reason::kSyntaxError, "`{}` is given twice", child->text);
      arguments.keywords.emplace_back(child->text, lower_argument(context, (*child)[0]));
    } else if (!arguments.keywords.empty()) {
      context.fail(reason::kUnsupportedFeature, "kgen does not support * after a keyword argument");
    } else if (child->is(Kind::Starred)) {
      unpack_starred(context, (*child)[0], arguments.positional);
    } else {
      arguments.positional.push_back(lower_argument(context, *child));
    }
  }
  return arguments;
}

}  // namespace

std::optional<Object> resolve_statically(Context& context, const Node& node) {
  const Node& root = syntax::attribute_root(node);
  if (root.is(Kind::Name))
    return context.find_symbol(root.text) == nullptr ? resolve_global_path(context.globals, node) : std::nullopt;
  if (!is_type_query(root)) return std::nullopt;
  if (&node == &root) {
    if (root.children.size() != 2) context.fail(reason::kTypeError, "type() takes one argument");
    return TypeObject{lower_value(context, root[1])->type};
  }
  const Object object = *resolve_statically(context, node[0]);
  auto member =
      object.as<TypeObject>() != nullptr ? type_attribute(object.as<TypeObject>()->type, node.text) : std::nullopt;
  if (!member) refuse_evaluation(node);
  return member;
}

Operand lower_call(Context& context, const Node& node, int expected_results) {
  const Node& function = node[0];
  if (function.is(Kind::Attribute) && context.find_symbol(syntax::attribute_root(function).text) == nullptr &&
      is_for_python_only(library_path(context.globals, function), *context.globals.dialect)) {
    refuse_python_call(context, function);
  }
  std::optional<Object> callee =
      context.folded(function) != nullptr ? *context.folded(function) : resolve_statically(context, function);
  if (!callee) {
    if (function.is(Kind::Name) && context.find_symbol(function.text) == nullptr &&
        (is_python_builtin(function.text) || is_unsupported_builtin(function.text) ||
         shares_name_with_host(function.text))) {
      refuse_call(context, function, function.text);
    }
    const Operand computed = lower_expression(context, function);
    // Warp would call the builtin of the attribute's name, whatever stands before the dot.
    if (computed.object == nullptr && function.is(Kind::Attribute))
      context.fail(reason::kUnsupportedFeature, "kgen does not support calling an attribute of a value");
    if (computed.object == nullptr) context.fail(reason::kTypeError, "this cannot be called");
    if (!computed.object->is_callable() && !function.is(Kind::Attribute))
      context.fail(reason::kTypeError, "this cannot be called");
    callee = *computed.object;
  }
  if (callee->is_library("warp.static")) return deferred_static(context, node);
  if (callee->is_library("warp.grad")) return context.hold(gradient_of(lower_arguments(context, node), node));
  if (const auto* gradient = callee->as<GradientOf>())
    return call_gradient(context, *gradient, lower_arguments(context, node));

  Overloads* helper = helpers_of(*callee, context.module.program, function);
  const Builtin* builtin =
      helper == nullptr ? builtin_called_through(*callee, function, *context.globals.dialect) : nullptr;
  const auto* type = callee->as<TypeObject>();
  const bool is_struct = builtin == nullptr && type != nullptr && type->type.is(TypeKind::Struct);
  if (helper == nullptr && builtin == nullptr && !is_struct) {
    const auto* library = callee->as<LibraryName>();
    if (library == nullptr) refuse_python_call(context, function);
    refuse_call(context, function, std::string_view(library->path).substr(library->path.rfind('.') + 1));
  }
  if (type != nullptr && type->type.is_handle())
    context.fail(reason::kUnsupportedFeature, "kgen does not support making a wp.handle");
  if (is_struct) context.use_struct(type->type);

  const bool is_one_literal =
      node.children.size() == 2 && is_signed_literal(context, node[1].is(Kind::Keyword) ? node[1][0] : node[1]);
  Arguments arguments = lower_arguments(context, node);
  arguments.expected_results = expected_results;
  arguments.is_one_literal = is_one_literal;
  if (type != nullptr && type->type.is_composite()) arguments.constructed = &type->type;
  if (builtin != nullptr) return call_builtin(context, *builtin, arguments);
  if (is_struct) return construct_struct(context, type->type, arguments);
  if (const auto result = call_helper(context, *helper, arguments)) return *result;
  fail_overload(context, function.is(Kind::Call) ? "the function" : function.text, arguments);
}

Operand call_builtin(Context& context, std::string_view name, Operands positional) {
  return call_builtin(context, *find_builtin(name, *context.globals.dialect), {{std::move(positional)}});
}

Operand call_builtin(Context& context, const Builtin& builtin, const Arguments& arguments) {
  if (builtin.name == "tid") {
    if (!context.is_kernel()) context.fail(reason::kTypeError, "only a kernel can call wp.tid()");
    context.module.uses_scalar_tid |= arguments.expected_results <= 1;
  }
  context.memory_writes += static_cast<int>(builtin.name.starts_with("atomic_") || builtin.name == "array_store");
  check_handles(context, builtin, arguments);
  if (const auto result = call_special(context, builtin, arguments)) return *result;
  for (const BuiltinOverload& overload : builtin.overloads) {
    if (const auto result = call_overload(context, overload, arguments)) return *result;
  }
  for (const BuiltinOverload& overload : builtin.overloads) {
    if (arguments.size() == overload.parameters.size() && arguments.size() > 0 &&
        overload.parameters.back().name == "dtype")
      refuse_value_as_dtype(context, arguments.find(arguments.size() - 1, "dtype"));
  }
  fail_overload(context, builtin.name, arguments);
}

void fail_overload(Context& context, std::string_view name, const Arguments& arguments) {
  std::string types;
  const auto add = [&](std::string_view keyword, const Operand& operand) {
    types += fmt::format("{}{}{}{}", types.empty() ? "" : ", ", keyword, keyword.empty() ? "" : "=",
                         operand.type() != nullptr ? python_name(*operand.type()) : "?");
  };
  for (const Operand& operand : arguments.positional) add("", operand);
  for (const auto& [keyword, operand] : arguments.keywords) add(keyword, operand);
  const std::string results =
      arguments.expected_results > 0 ? fmt::format(" and gives {} results", arguments.expected_results) : "";
  context.fail(reason::kNoOverload, "no overload of `{}` takes ({}){}", name, types, results);
}

}  // namespace kgen::lower
