#include "stages/outline.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <vector>

#include "language/syntax.h"

namespace kgen::exporting {
namespace {

using syntax::Kind;
using syntax::Node;

std::string listed(syntax::Nodes nodes) {
  std::vector<std::string_view> texts;
  for (const Node* node : nodes) texts.push_back(node->source);
  return fmt::format("({})", fmt::join(texts, ", "));
}

std::string outline_of(syntax::Nodes statements, const std::string& indent) {
  std::string out;
  for (const Node* statement : statements) {
    const Node& node = *statement;
    if (!out.empty() && !node.body.empty()) out += '\n';
    for (const Node* decorator : node.decorators) out += fmt::format("{}@{}\n", indent, decorator->source);
    if (node.is(Kind::Function)) {
      const std::string result = node.annotation ? fmt::format(" -> {}", node.annotation->source) : "";
      out += fmt::format("{}def {}{}{}: ...\n", indent, node.text, listed(node.children), result);
    } else if (node.is(Kind::Class)) {
      const std::string members = outline_of(node.body, indent + "    ");
      out += fmt::format("{}class {}{}:{}", indent, node.text, node.children.empty() ? "" : listed(node.children),
                         members.empty() ? " ...\n" : "\n" + members);
    } else if (node.is(Kind::Assign) || node.is(Kind::Annotated) || node.is(Kind::Import) ||
               node.is(Kind::ImportFrom)) {
      out += fmt::format("{}{}\n", indent, node.source);
    }
  }
  return out;
}

}  // namespace

std::string outline_of(std::string_view python_source) {
  return outline_of(syntax::parse(python_source).statements, "");
}

}  // namespace kgen::exporting
