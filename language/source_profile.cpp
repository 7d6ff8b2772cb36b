#include "language/source_profile.h"

#include <algorithm>
#include <array>

#include "language/syntax.h"
#include "support/hash.h"
#include "support/ranges.h"

namespace kgen {
namespace {

using syntax::Kind;
using syntax::Node;
using syntax::Operator;

bool is_warp_attribute(const Node& node) { return node.is(Kind::Attribute) && node[0].is_name("wp"); }

// Spells the tree without what does not count: signatures, docstrings, names and the values of literals.
class StructureWriter {
 public:
  std::uint64_t hash(syntax::Nodes statements) {
    text_.reserve(2048);
    write(statements);
    return hash64(text_);
  }

 private:
  void write(syntax::Nodes nodes) {
    for (const Node* node : nodes) {
      if (node != nullptr) write(*node);
    }
  }

  void write(const Node& node) {
    if (node.is(Kind::Expression) && node[0].is_literal()) return;
    if (node.is_literal() || (node.is(Kind::Unary) && node[0].is_literal())) {
      text_ += '\xfe';
      return;
    }
    text_ += {static_cast<char>(node.kind), static_cast<char>(node.op)};
    if (node.is(Kind::Name)) write_number_of(node.text);
    if (is_warp_attribute(node)) text_ += node.text;
    if (!node.is(Kind::Function)) write(node.children);
    if (node.is(Kind::Annotated)) write(*node.annotation);
    write(node.body);
    write(node.orelse);
    if (node.is(Kind::Class)) write(node.decorators);
    text_ += '\xff';
  }

  void write_number_of(std::string_view name) {
    const std::size_t number = std::ranges::find(names_, name) - names_.begin();
    if (number == names_.size()) names_.push_back(name);
    text_ += {static_cast<char>(number & 127), static_cast<char>(number >> 7)};
  }

  std::string text_;
  std::vector<std::string_view> names_;
};

bool is_nd_array_name(std::string_view name) { return name == "array2d" || name == "array3d" || name == "array4d"; }

std::string_view feature_of_attribute(const Node& node) {
  const std::string_view name = node.text;
  if (name == "shape") return "shape";
  if (is_nd_array_name(name)) return "nd_array";
  if (!is_warp_attribute(node)) return "";
  if ((name.starts_with("vec") || name.starts_with("mat")) && name.size() > 3 && name[3] <= '9') return "vec_or_mat";
  if (name.starts_with("quat") || name.starts_with("transform") || name.starts_with("spatial"))
    return "quat_or_transform";
  if (name.starts_with("atomic_")) return "atomic";
  if (name.starts_with("rand")) return "random";
  if (name.starts_with("tile")) return "tile";
  return name == "static" ? "static" : "";
}

// Empty for none.
std::string_view feature_of(const Node& node) {
  constexpr std::array<std::string_view, 9> kPythonBuiltins = {"range", "float", "int", "bool", "min",
                                                               "max",   "abs",   "len", "print"};
  switch (node.kind) {
    case Kind::If: return "if";
    case Kind::For: return "for";
    case Kind::While: return "while";
    case Kind::Return: return "early_return";
    case Kind::Break:
    case Kind::Continue: return "break_or_continue";
    case Kind::Logical: return "and_or";
    case Kind::Augmented: return "augmented_assign";
    case Kind::Attribute: return feature_of_attribute(node);
    case Kind::Name: return is_nd_array_name(node.text) ? "nd_array" : "";
    case Kind::Keyword: return node.text == "ndim" && node[0].is(Kind::Number) && node[0].text != "1" ? "nd_array" : "";
    case Kind::Call: return node[0].is(Kind::Name) && !contains(kPythonBuiltins, node[0].text) ? "helper_call" : "";
    default: return "";
  }
}

std::vector<std::string> features_of(const syntax::Tree& tree, const Node& kernel) {
  std::vector<std::string_view> found;
  const auto add = [&](std::string_view feature, bool is_there = true) {
    if (is_there && !feature.empty() && !contains(found, feature)) found.push_back(feature);
  };
  std::vector<const Node*> written;
  std::vector<std::string_view> read;
  const auto note = [&](const Node& node) {
    add(feature_of(node));
    add("int_div_or_mod", node.op == Operator::FloorDivide || node.op == Operator::Modulo);
    for (const Node* target : syntax::targets_of(node)) {
      syntax::for_each_bound_name(*target, [&](const Node& name) { written.push_back(&name); });
    }
    if (node.is(Kind::Name) && std::find(written.rbegin(), written.rend(), &node) == written.rend())
      read.push_back(node.text);
  };
  syntax::walk(kernel, note);
  for (const Node* parameter : kernel.children) {
    if (parameter->annotation != nullptr) syntax::walk(*parameter->annotation, note);
  }
  for (const Node* name : written) add("unread_variable", name->text != "_" && !contains(read, name->text));
  for (int line = kernel.location.line; line <= kernel.last_line; ++line)
    add("comment", tree.lines[line - 1].find('#') != std::string_view::npos);
  for (const Node* node : tree.statements) add("struct", node->is(Kind::Class) && has_decorator(*node, "struct"));

  std::ranges::sort(found);
  return {found.begin(), found.end()};
}

}  // namespace

SourceProfile profile_kernel(const syntax::Tree& tree, const syntax::Node& kernel) {
  return {std::string(kernel.text), StructureWriter().hash(tree.statements), features_of(tree, kernel),
          kernel.last_line - kernel.location.line + 1};
}

bool has_values_per_thread(const syntax::Tree& tree) {
  bool found = false;
  for (const Node* statement : tree.statements) {
    syntax::walk(*statement, [&](const Node& node) {
      const std::string_view name = node.is(Kind::Call) && is_warp_attribute(node[0]) ? node[0].text : "";
      found |= name == "tile" || name == "untile" || name == "tile_from_thread" || name.starts_with("tile_scatter");
    });
  }
  return found;
}

SourceProfile profile_source(std::string_view python_source) {
  const syntax::Tree tree = syntax::parse(python_source);
  const Node* kernel = nullptr;
  for (const Node* statement : tree.statements) {
    syntax::walk(*statement, [](const Node& node) {
      if (node.is(Kind::Invalid)) syntax::refuse(reason::kSyntaxError, node, std::string(node.text));
    });
    if (statement->is(Kind::Function) && has_decorator(*statement, "kernel")) kernel = statement;
  }
  if (kernel == nullptr) throw Refusal(reason::kNoKernel, "the source defines no @wp.kernel");
  return profile_kernel(tree, *kernel);
}

}  // namespace kgen
