#include "language/source_profile.h"

#include <algorithm>
#include <array>

#include "language/names.h"
#include "language/syntax.h"
#include "language/tile_launch.h"
#include "support/hash.h"
#include "support/ranges.h"

namespace kgen {
namespace {

using syntax::Kind;
using syntax::Node;
using syntax::Operator;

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
    write_bytes(static_cast<std::size_t>(node.kind), static_cast<std::size_t>(node.op));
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
    const std::size_t number = names_.number_of(name);
    write_bytes(number & 127, number >> 7);
  }

  void write_bytes(std::size_t first, std::size_t second) {
    text_ += static_cast<char>(first);
    text_ += static_cast<char>(second);
  }

  std::string text_;
  NameNumbers names_;
};

bool is_nd_array_name(std::string_view name) { return name == "array2d" || name == "array3d" || name == "array4d"; }

class FeatureFinder {
 public:
  std::vector<std::string> find(const syntax::Tree& tree, const Node& kernel) {
    found_.reserve(16);
    uses_.reserve(64);
    const auto visit = [this](const Node& node) { note(node); };
    syntax::walk(kernel, visit);
    for (const Node* parameter : kernel.children) {
      if (parameter->annotation != nullptr) syntax::walk(*parameter->annotation, visit);
    }
    add("unread_variable", std::ranges::any_of(uses_, [](Uses uses) { return uses.all == uses.writes; }));
    for (int line = kernel.location.line; line <= kernel.last_line; ++line)
      add("comment", tree.lines[line - 1].find('#') != std::string_view::npos);
    for (const Node* node : tree.statements) add("struct", node->is(Kind::Class) && has_decorator(*node, "struct"));

    std::ranges::sort(found_);
    return {found_.begin(), found_.end()};
  }

 private:
  struct Uses {
    int all = 0;
    int writes = 0;
  };

  void add(std::string_view feature, bool is_there = true) {
    if (is_there && !contains(found_, feature)) found_.push_back(feature);
  }

  Uses& uses_of(const Node& name) {
    const std::size_t number = names_.number_of(name.text);
    return number < uses_.size() ? uses_[number] : uses_.emplace_back();
  }

  void note(const Node& node) {
    constexpr std::array<std::string_view, 9> kPythonBuiltins = {"range", "float", "int", "bool", "min",
                                                                 "max",   "abs",   "len", "print"};
    add("int_div_or_mod", node.op == Operator::FloorDivide || node.op == Operator::Modulo);
    switch (node.kind) {
      case Kind::Name:
        if (node.text != "_") ++uses_of(node).all;
        return add("nd_array", is_nd_array_name(node.text));
      case Kind::Attribute: return note_attribute(node);
      case Kind::Keyword:
        return add("nd_array", node.text == "ndim" && node[0].is(Kind::Number) && node[0].text != "1");
      case Kind::Call: return add("helper_call", node[0].is(Kind::Name) && !contains(kPythonBuiltins, node[0].text));
      case Kind::Logical: return add("and_or");
      case Kind::If: return add("if");
      case Kind::While: return add("while");
      case Kind::Return: return add("early_return");
      case Kind::Break:
      case Kind::Continue: return add("break_or_continue");
      case Kind::For: add("for"); return note_writes(node);
      case Kind::Augmented: add("augmented_assign"); return note_writes(node);
      case Kind::Assign:
      case Kind::Annotated: return note_writes(node);
      default: return;
    }
  }

  void note_writes(const Node& statement) {
    for (const Node* target : syntax::targets_of(statement)) {
      syntax::for_each_bound_name(*target, [&](const Node& name) {
        if (name.text != "_") ++uses_of(name).writes;
      });
    }
  }

  void note_attribute(const Node& node) {
    const std::string_view name = node.text;
    add("shape", name == "shape");
    add("nd_array", is_nd_array_name(name));
    if (!is_warp_attribute(node)) return;
    add("vec_or_mat", (name.starts_with("vec") || name.starts_with("mat")) && name.size() > 3 && name[3] <= '9');
    add("quat_or_transform", name.starts_with("quat") || name.starts_with("transform") || name.starts_with("spatial"));
    add("atomic", name.starts_with("atomic_"));
    add("random", name.starts_with("rand"));
    add("tile", is_tile_builtin(name));
    add("static", name == "static");
  }

  std::vector<std::string_view> found_;
  NameNumbers names_;
  std::vector<Uses> uses_;  // By the name's number.
};

}  // namespace

SourceProfile profile_kernel(const syntax::Tree& tree, const syntax::Node& kernel) {
  return {std::string(kernel.text), StructureWriter().hash(tree.statements), FeatureFinder().find(tree, kernel),
          kernel.last_line - kernel.location.line + 1};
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
