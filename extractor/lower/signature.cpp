// A function's parameters, defaults and declared result.

#include <algorithm>

#include "extractor/lower/program.h"
#include "support/ranges.h"
#include "support/utf8.h"

namespace kgen::lower {
namespace {

Constant read_default(const Node& node, const Evaluator& evaluator) {
  const Object value = evaluator.evaluate(node);
  const Constant* constant = value.as<Constant>();
  if (constant == nullptr || constant->origin > Constant::Origin::WarpScalar) {
    refuse(reason::kUnsupportedFeature, node, "a default must be a plain number, vector or matrix");
  }
  return *constant;
}

// Warp parses a function again after removing the indentation that all its lines share.
void check_indentation(const Node& function, const syntax::Tree& tree) {
  const std::string_view indentation = tree.lines[function.location.line - 1].substr(0, function.location.column);
  for (int line = function.first_line; line <= function.last_line && !indentation.empty(); ++line) {
    const std::string_view text = tree.lines[line - 1];
    if (!text.starts_with(indentation) && !python_strip(text).empty()) {
      throw Refusal(reason::kSyntaxError, "Warp cannot parse a function with a line indented less than its `def`",
                    {line, 0});
    }
  }
}

// wp.ref[T]
bool is_reference(const Node& annotation, const Evaluator& evaluator) {
  return annotation.is(Kind::Subscript) && evaluator.evaluate(annotation[0]).is_library("warp.ref");
}

// Warp converts Python's types everywhere but in wp.ref[float] and tuple[float, int].
std::uint64_t python_types_in(const Node& annotation, const Evaluator& evaluator) {
  if (!annotation.is(Kind::Subscript)) refuse_evaluation(annotation);
  const syntax::Nodes members = indices_of(annotation);
  std::uint64_t bits = 0;
  for (std::size_t index = 0; index < members.size(); ++index) {
    const Object member = evaluator.evaluate(*members[index]);
    const auto* type = member.as<TypeObject>();
    if (type == nullptr || type->type.is(TypeKind::Tuple) || index >= 64) refuse_evaluation(annotation);
    bits |= static_cast<std::uint64_t>(type->is_python_builtin) << index;
  }
  return bits;
}

void add_parameter(const Node& parameter, const Node& annotation, const Evaluator& evaluator, Definition& definition) {
  const bool by_reference = is_reference(annotation, evaluator);
  // No value of kgen's has this type, so the overload only takes its number and is never chosen.
  const bool is_unreachable = annotation.source == "wp.bfloat16" && has_decorator(*definition.node, "func");
  const Node& named = by_reference ? annotation[1] : annotation;
  const Type type = is_unreachable ? Type::opaque("bfloat16") : as_type(evaluator.evaluate(named), named);
  if (!is_unreachable) check_parameter_type(type, parameter);
  const bool keeps_python_types = by_reference || type.is(TypeKind::Tuple);
  definition.by_reference.push_back(by_reference);
  definition.python_types.push_back(keeps_python_types ? python_types_in(annotation, evaluator) : 0);
  definition.parameters.push_back({std::string(parameter.text), type});
}

}  // namespace

Definition& read_signature(const Node& node, const Home& home, const Evaluator& defaults, Program& program) {
  if (!node.source.starts_with("def")) refuse(reason::kUnsupportedFeature, node, "a kernel cannot be async");
  check_indentation(node, *home.tree);
  Definition& definition = program.definitions.emplace_back(Definition{&node, &home});
  const Evaluator annotations(home.globals);
  definition.parameters.reserve(node.children.size());
  definition.python_types.reserve(node.children.size());
  definition.defaults.reserve(node.children.size());
  bool is_callable = true;
  for (const Node* parameter : node.children) {
    if (parameter->op != Operator::None)
      refuse(reason::kUnsupportedFeature, *parameter, "kgen does not support * or / among parameters");
    if (parameter->annotation == nullptr)
      refuse(reason::kTypeError, *parameter, "parameter `{}` has no type", parameter->text);
    const bool repeated = contains(definition.parameters, parameter->text, &NamedType::name);
    if (repeated || (parameter->children.empty() && !definition.defaults.empty() && definition.defaults.back())) {
      refuse(reason::kSyntaxError, *parameter,
             repeated ? "duplicate parameter" : "a parameter without a default follows one with a default");
    }
    unquote_annotation(*parameter->annotation,
                       [&](const Node& annotation) { add_parameter(*parameter, annotation, annotations, definition); });
    is_callable &= !definition.parameters.back().type.is_opaque("bfloat16");
    definition.defaults.push_back(parameter->children.empty() ? std::nullopt
                                                              : std::optional(read_default((*parameter)[0], defaults)));
  }
  if (!is_callable) return definition;
  if (node.annotation != nullptr) {
    unquote_annotation(*node.annotation, [&](const Node& annotation) {
      const Object result = annotations.evaluate(annotation);
      if (!result.is_none()) definition.declared_result = as_type(result, annotation);
    });
  }
  fold_static_calls(definition);
  return definition;
}

void Overloads::add(Definition& definition) {
  auto& list = std::ranges::any_of(definition.parameters, is_generic, &NamedType::type) ? generic : concrete;
  for (const Definition* other : list) {
    if (!std::ranges::equal(other->parameters, definition.parameters, {}, &NamedType::type, &NamedType::type)) continue;
    refuse(reason::kAmbiguousName, *definition.node, "`{}` is defined twice for the same types", definition.node->text);
  }
  if (first == nullptr) first = &definition;
  list.push_back(&definition);
}

}  // namespace kgen::lower
