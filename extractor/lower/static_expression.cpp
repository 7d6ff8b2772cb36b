// wp.static(): Warp evaluates one where the function is defined if it can, and else while lowering.

#include <algorithm>

#include "extractor/lower/library.h"
#include "extractor/lower/program.h"
#include "support/utf8.h"

namespace kgen::lower {
namespace {

class StaticFolder {
 public:
  explicit StaticFolder(Definition& definition)
      : definition_(definition), globals_(definition.home->globals), tree_(*definition.home->tree) {
    for (const NamedType& parameter : definition.parameters) parameters_[parameter.name] = parameter.type;
  }

  void visit(const Node& node) {
    if (is_static_call(globals_, node) && !uses_loop_variable(node) && try_fold(node)) return;
    if (node.is(Kind::For)) loop_variables_.push_back(node[0].text);
    for (const syntax::Nodes nodes : {node.children, node.body, node.orelse}) {
      for (const Node* child : nodes) {
        if (child != nullptr) visit(*child);
      }
    }
    if (node.is(Kind::For)) loop_variables_.pop_back();
  }

 private:
  bool uses_loop_variable(const Node& call) const {
    bool found = false;
    syntax::walk(call, [&](const Node& node) {
      found |= node.is(Kind::Name) && std::ranges::count(loop_variables_, node.text) != 0;
    });
    return found;
  }

  // Only a failure that Python would share puts the call off: any other leaves its fate unknown.
  bool try_fold(const Node& call) {
    try {
      definition_.folded[&call] = evaluate_static(Evaluator(globals_, nullptr, &parameters_), call, tree_);
      return true;
    } catch (const Refusal& refusal) {
      if (refusal.reason() != reason::kUndefinedName) throw;
      return false;
    }
  }

  Definition& definition_;
  const Globals& globals_;
  const syntax::Tree& tree_;
  Evaluator::VariableTypes parameters_;
  std::vector<std::string_view> loop_variables_;
};

}  // namespace

std::optional<Object> resolve_global_path(const Globals& globals, const Node& path) {
  if (path.is(Kind::Attribute)) {
    const auto object = resolve_global_path(globals, path[0]);
    return object ? std::optional(attribute_of(*object, path, *globals.dialect)) : std::nullopt;
  }
  if (!path.is(Kind::Name)) return std::nullopt;
  if (const auto found = globals.find(path.text); found != globals.end() && !found->second.is_none())
    return found->second;
  auto member = library_attribute("warp", path.text, *globals.dialect);
  if (member && (member->as<const Builtin*>() == nullptr || member->is_function())) return member;
  return library_attribute("builtins", path.text, *globals.dialect);
}

bool is_static_call(const Globals& globals, const Node& node) {
  if (!node.is(Kind::Call) || (node[0].is(Kind::Attribute) && node[0].text != "static")) return false;
  const auto callee = resolve_global_path(globals, node[0]);
  return callee && callee->is_library("warp.static");
}

Object evaluate_static(const Evaluator& evaluator, const Node& call, const syntax::Tree& tree) {
  if (call.children.size() != 2 || call[1].is(Kind::Keyword))
    refuse(reason::kUnsupportedFeature, call, "wp.static() takes one argument");
  // Warp cuts the argument out by byte offsets in a str, and joins its lines with nothing between them.
  const Node& argument = call[1];
  const std::string_view first_line = tree.lines[argument.location.line - 1];
  const bool has_comment =
      argument.last_line != argument.location.line && argument.source.find_first_of("#\\") != std::string_view::npos;
  if (has_comment || !is_ascii(argument.source) || !is_ascii(first_line.substr(0, argument.location.column))) {
    refuse(reason::kUnsupportedFeature, call, "Warp misreads wp.static() around comments and non-ASCII text");
  }
  Object value = evaluator.evaluate(argument);
  if (const auto* constant = value.as<Constant>(); constant != nullptr && constant->origin != Constant::Origin::Numpy)
    return without_enum(*constant);
  if (!value.is_function())
    refuse(reason::kUnsupportedFeature, call, "wp.static() must give a number, vector, matrix, string or function");
  return value;
}

void fold_static_calls(Definition& definition) {
  definition.folded.clear();
  if (definition.node->source.find("static") == std::string_view::npos) return;
  StaticFolder folder(definition);
  for (const Node* statement : definition.node->body) folder.visit(*statement);
}

}  // namespace kgen::lower
