#include "extractor/project/free_names.h"

#include <algorithm>
#include <unordered_set>

#include "support/utf8.h"

namespace kgen::project {
namespace {

using syntax::Kind;
using syntax::Node;
using Use = FreeName::Use;

// Unlike Python, Warp takes a name from outside until the function has assigned it, so order matters.
class Collector {
 public:
  explicit Collector(const NodeSet& absent) : absent_(absent) {}

  std::vector<FreeName> collect(const Node& node) {
    if (!node.is(Kind::Function)) {
      visit(node, Use::AtDefinition);
      return std::move(names_);
    }
    parameters_ = node.children;
    visit(node.decorators, Use::AtDefinition);
    for (const Node* parameter : node.children) {
      annotation(parameter->annotation);
      visit(parameter->children, Use::AtDefinition);
    }
    annotation(node.annotation);
    for (const Node* parameter : node.children) assign(parameter->text);
    visit(node.body, Use::InBody);
    return std::move(names_);
  }

 private:
  void annotation(const Node* node) {
    if (node == nullptr) return;
    if (!node->is(Kind::String)) return visit(*node, Use::AtDefinition);
    // The views are of the file's own text, so they outlive this tree.
    const std::size_t first = names_.size();
    const std::string_view quoted = node->source.substr(node->source.find_first_of("'\""));
    const std::size_t quotes = quoted.size() >= 6 && quoted[0] == quoted[1] && quoted[0] == quoted[2] ? 3 : 1;
    const syntax::Tree tree = syntax::parse(python_strip(quoted.substr(quotes, quoted.size() - 2 * quotes)));
    if (tree.statements.size() == 1 && tree.statements[0]->is(Kind::Expression))
      visit(tree.statements, Use::AtDefinition);
    for (std::size_t index = first; index < names_.size(); ++index) names_[index].node = node;
  }

  void assign(std::string_view name) {
    if (locals_.insert(name).second) assigned_.push_back(name);
  }

  void visit(syntax::Nodes nodes, Use use) {
    for (const Node* node : nodes) {
      if (node != nullptr) visit(*node, use);
    }
  }

  void visit_target(const Node& target, Use use) {
    if (target.is(Kind::Attribute) || target.is(Kind::Subscript)) visit(target, use);
    if (use == Use::InBody) syntax::for_each_bound_name(target, [&](const Node& name) { assign(name.text); });
  }

  void visit(const Node& node, Use use) {
    if (absent_.contains(&node)) return;
    if (auto path = dotted_path(node); !path.empty()) {
      const bool is_local = locals_.contains(path[0]);
      // Warp puts off a wp.static() that names a loop's variable, and then the variable wins.
      if (!is_local || (use == Use::InStatic && std::ranges::count(loop_variables_, path[0]) == 0))
        names_.push_back({std::move(path), &node, use == Use::InStatic && !is_local ? Use::AtDefinition : use});
      return;
    }
    if (use == Use::InBody && (node.is(Kind::Binary) || node.is(Kind::Augmented)))
      names_.push_back({{syntax::operator_builtin(node.op)}, &node, Use::AsOperator});
    if (node.is(Kind::Unsupported)) return;
    if (use == Use::InStatic && node.is(Kind::Call) && node[0].is_name("len") && node.children.size() == 2 &&
        node[1].is(Kind::Name) && std::ranges::count(parameters_, node[1].text, &Node::text) != 0) {
      return visit(node[0], use);
    }
    if (node.is(Kind::If)) return visit_branches(node, use);
    if (node.is(Kind::Call) && node[0].text == "static" && use == Use::InBody)
      return visit(node.children, Use::InStatic);
    const syntax::Nodes targets = node.is(Kind::Augmented) ? syntax::Nodes() : syntax::targets_of(node);
    if (node.is(Kind::Annotated) && (node.children.size() == 1 || absent_.contains(&node[1])))
      annotation(node.annotation);
    visit(node.children.subspan(targets.size()), use);
    for (const Node* target : targets) visit_target(*target, use);
    if (node.is(Kind::For)) loop_variables_.push_back(node[0].text);
    visit(node.body, use);
    if (node.is(Kind::For)) loop_variables_.pop_back();
  }

  // The `else` side does not see what the other assigns.
  void visit_branches(const Node& node, Use use) {
    visit(node[0], use);
    const std::size_t before = assigned_.size();
    visit(node.body, use);
    const std::vector<std::string_view> in_body(assigned_.begin() + static_cast<long>(before), assigned_.end());
    assigned_.resize(before);
    for (const std::string_view name : in_body) locals_.erase(name);
    visit(node.orelse, use);
    for (const std::string_view name : in_body) assign(name);
  }

  const NodeSet& absent_;
  std::vector<FreeName> names_;
  syntax::Nodes parameters_;
  std::vector<std::string_view> loop_variables_;
  std::unordered_set<std::string_view> locals_;
  std::vector<std::string_view> assigned_;  // locals_, in order.
};

}  // namespace

std::vector<std::string_view> dotted_path(const Node& node) {
  if (node.is(Kind::Name)) return {node.text};
  std::vector<std::string_view> path =
      node.is(Kind::Attribute) ? dotted_path(node[0]) : std::vector<std::string_view>();
  if (!path.empty()) path.push_back(node.text);
  return path;
}

std::vector<FreeName> free_names(const Node& node, const NodeSet& absent) { return Collector(absent).collect(node); }

}  // namespace kgen::project
