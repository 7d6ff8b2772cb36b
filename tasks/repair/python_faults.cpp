// The mistakes that people make in Warp Python. Each function looks at one node, and offers edits.
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <optional>

#include "language/specification/formulas.h"
#include "language/syntax.h"
#include "support/words.h"
#include "tasks/repair/fault.h"

namespace kgen::repair {
namespace {

using specification::callee_name;
using syntax::Kind;
using syntax::Node;
using syntax::Operator;

// The function that is being read.
struct Definition {
  std::string_view code;
  const Node& function;
  std::vector<Edit>& edits;

  void offer(const Node& node, std::string_view text) const { edits.push_back({node.source, std::string(text)}); }

  template <typename Test>
  std::vector<const Node*> all(const Test& test) const {
    std::vector<const Node*> found;
    syntax::walk(function, [&](const Node& node) {
      if (test(node)) found.push_back(&node);
    });
    return found;
  }
};

template <void (*kOffer)(const Node&, const Definition&)>
std::vector<Edit> at_each_node(std::string_view code) {
  const syntax::Tree tree = syntax::parse(code);
  std::vector<Edit> edits;
  for (const Node* function : tree.statements) {
    if (!function->is(Kind::Function)) continue;
    for (const Node* statement : function->body)
      syntax::walk(*statement, [&](const Node& node) { kOffer(node, {code, *function, edits}); });
  }
  return edits;
}

bool is_atom(const Node& node) {
  return node.is(Kind::Name) || node.is(Kind::Number) || node.is(Kind::Attribute) || node.is(Kind::Subscript) ||
         node.is(Kind::Call);
}

bool is_sum(const Node& node) { return node.op == Operator::Add || node.op == Operator::Subtract; }
bool is_shape(const Node& node) { return node.is(Kind::Subscript) && node[0].text == "shape"; }
bool is_assignment(const Node& node) { return node.is(Kind::Assign) && node.children.size() == 2; }

bool is_cast(const Node& node) {
  const std::string_view name = callee_name(node);
  return node.children.size() == 2 &&
         (name.starts_with("float") || name.starts_with("int") || name.starts_with("uint"));
}

std::optional<int> integer_of(const Node& node) {
  int value = 0;
  const bool is_whole =
      node.is(Kind::Number) && std::from_chars(node.text.begin(), node.text.end(), value).ptr == node.text.end();
  return is_whole ? std::optional(value) : std::nullopt;
}

// The number in `1.0`, `-1.0` or `float(-1.0)`, with its sign.
const Node* literal_in(const Node& value) {
  const Node& signed_value = is_cast(value) ? value[1] : value;
  return (signed_value.is(Kind::Unary) ? signed_value[0] : signed_value).is(Kind::Number) ? &signed_value : nullptr;
}

// As it must be written after a plus or a minus.
std::string as_term(const Node& node) {
  const bool is_tight = is_atom(node) || node.op == Operator::Multiply || node.op == Operator::Divide;
  return is_tight ? std::string(node.source) : fmt::format("({})", node.source);
}

syntax::Nodes indices_of(const Node& subscript) {
  return subscript[1].is(Kind::Tuple) ? subscript[1].children : subscript.children.last(1);
}

void offer_operator(const Node& left, const Node& right, Operator old, Operator next, const Definition& in) {
  const std::string_view gap(left.source.end(), right.source.begin());
  const std::string_view symbol = syntax::operator_symbol(old);
  if (const std::size_t at = gap.find(symbol); at != words::npos)
    in.edits.push_back({gap.substr(at, symbol.size()), std::string(syntax::operator_symbol(next))});
}

void offer_swap(const Node& first, const Node& second, const Definition& in) {
  const std::string_view gap(first.source.end(), second.source.begin());
  if (gap.find_first_of("()") == words::npos)
    in.edits.push_back(
        {spanning(first.source, second.source), fmt::format("{}{}{}", second.source, gap, first.source)});
}

void offer_off_by_one(const Node& node, const Definition& in) {
  if (const std::optional<int> value = integer_of(node)) {
    in.offer(node, std::to_string(*value + 1));
    if (*value > 0) in.offer(node, std::to_string(*value - 1));
  } else if (node.is(Kind::Binary) && is_sum(node) && node[1].text == "1") {
    in.offer(node, node[0].source);
  } else if (is_atom(node)) {
    for (const char sign : {'+', '-'}) in.offer(node, fmt::format("{} {} 1", node.source, sign));
  }
}

// In `pairs`, each word is followed by what people write in its place.
void offer_other_name(const Node& call, std::initializer_list<std::string_view> pairs, const Definition& in) {
  if (!call.is(Kind::Call) || !call[0].is(Kind::Attribute)) return;
  for (const auto* pair = pairs.begin(); pair != pairs.end(); pair += 2) {
    if (callee_name(call) == pair[0]) in.offer(call[0], fmt::format("wp.{}", pair[1]));
  }
}

// Python mixes integers with floats, and Warp does not.
void type_error(const Node& node, const Definition& in) {
  if (node.is(Kind::Number) && node.text.ends_with(".0")) in.offer(node, node.text.substr(0, node.text.size() - 2));
  if (is_cast(node) && is_atom(node[1])) in.offer(node, node[1].source);
}

void literal_in_loop(const Node& node, const Definition& in) {
  if (is_assignment(node) && is_cast(node[1]) && literal_in(node[1]) != nullptr) in.offer(node[1], node[1][1].source);
}

// The names of NumPy, PyTorch and GLSL.
void unknown_function(const Node& node, const Definition& in) {
  offer_other_name(node, {"length",       "norm",
                          "length_sq",    "length2",
                          "max",          "maximum",
                          "min",          "minimum",
                          "clamp",        "clip",
                          "pow",          "power",
                          "atan2",        "arctan2",
                          "acos",         "arccos",
                          "asin",         "arcsin",
                          "abs",          "fabs",
                          "lerp",         "mix",
                          "inverse",      "inv",
                          "determinant",  "det",
                          "dot",          "inner",
                          "normalize",    "normalized",
                          "frac",         "fract",
                          "quat_inverse", "quat_conjugate",
                          "atomic_add",   "atomicAdd",
                          "randf",        "rand",
                          "identity",     "eye"},
                   in);
}

void wrong_index(const Node& node, const Definition& in) {
  if (!node.is(Kind::Subscript) || is_shape(node)) return;
  const syntax::Nodes indices = indices_of(node);
  if (indices.size() > 1) offer_swap(*indices[indices.size() - 2], *indices.back(), in);
  for (const Node* index : indices) {
    offer_off_by_one(*index, in);
    if (index->is(Kind::Subscript)) in.offer(*index, indices_of(*index).back()->source);  // x[i] for x[ids[i]].
    if (!index->is(Kind::Name)) continue;
    const auto others = in.all([&](const Node& it) {
      return it.is(Kind::Subscript) && it[1].is(Kind::Name) && it[1].text != index->text &&
             it.source.data() < node.source.data();
    });
    if (!others.empty()) in.offer(*index, (*others.back())[1].source);
  }
}

void wrong_bound(const Node& node, const Definition& in) {
  using enum Operator;
  if (callee_name(node) == "range" && node.children.size() > 1) {
    for (const Node* end : node.children.subspan(1, node.children.size() > 2 ? 2 : 1)) offer_off_by_one(*end, in);
    if (node.children.size() == 2) in.offer(node[1], fmt::format("1, {}", node[1].source));
  }
  if (is_shape(node)) in.offer(node[1], node[1].text == "0" ? "1" : "0");
  if (!node.is(Kind::Compare)) return;
  for (const auto& [strict, loose] : {std::pair(Less, LessEqual), {Greater, GreaterEqual}}) {
    if (node[1].op == strict) offer_operator(node[0], node[1][0], strict, loose, in);
    if (node[1].op == loose) offer_operator(node[0], node[1][0], loose, strict, in);
  }
}

void missing_guard(const Node& node, const Definition& in) {
  if (!node.is(Kind::If) || !node.orelse.empty() || !node.source.starts_with("if")) return;
  const Node& first = *node.body.front();
  const std::string_view body = lines_around(in.code, spanning(first.source, node.body.back()->source));
  const std::string_view whole = spanning(lines_around(in.code, node.source), body);
  const std::size_t depth = indentation_at(in.code, first.source).size() - indentation_at(in.code, node.source).size();
  if (first.is(Kind::Return) || first.is(Kind::Continue) || first.is(Kind::Break)) {
    in.edits.push_back({whole});
  } else if (depth > 0) {
    in.edits.push_back({whole, dedented(body, depth)});
  }
}

// On an array, Warp's `+=` is atomic too.
void lost_atomic(const Node& node, const Definition& in) {
  if (node.is(Kind::Augmented) && is_sum(node) && node[0].is(Kind::Subscript))
    in.offer(node, fmt::format("{0} = {0} {1} {2}", node[0].source, operator_symbol(node.op), as_term(node[1])));
  const std::string_view name = node.is(Kind::Expression) ? callee_name(node[0]) : "";
  if (!name.starts_with("atomic_") || node[0].children.size() < 4) return;
  const syntax::Nodes arguments = node[0].children.subspan(1);
  const std::string element = fmt::format("{}[{}]", arguments[0]->source,
                                          spanning(arguments[1]->source, arguments[arguments.size() - 2]->source));
  const Node& value = *arguments.back();
  if (name == "atomic_add" || name == "atomic_sub")
    in.offer(node, fmt::format("{0} = {0} {1} {2}", element, name == "atomic_add" ? '+' : '-', as_term(value)));
  if (name == "atomic_min" || name == "atomic_max")
    in.offer(node, fmt::format("{0} = wp.{1}({0}, {2})", element, name.substr(name.size() - 3), value.source));
}

void overwritten_sum(const Node& node, const Definition& in) {
  if (node.is(Kind::Augmented) && node.op == Operator::Add)
    in.offer(node, fmt::format("{} = {}", node[0].source, node[1].source));
  if (is_assignment(node) && node[1].op == Operator::Add && node[1][0].source == node[0].source)
    in.offer(node[1], node[1][1].source);
}

void wrong_operator(const Node& node, const Definition& in) {
  using enum Operator;
  offer_other_name(node,
                   {"min",
                    "max",
                    "max",
                    "min",
                    "sin",
                    "cos",
                    "cos",
                    "sin",
                    "floor",
                    "ceil",
                    "ceil",
                    "floor",
                    "length",
                    "length_sq",
                    "length_sq",
                    "length",
                    "quat_rotate",
                    "quat_rotate_inv",
                    "quat_rotate_inv",
                    "quat_rotate",
                    "transform_point",
                    "transform_vector",
                    "transform_vector",
                    "transform_point",
                    "atomic_min",
                    "atomic_max"},
                   in);
  if (!node.is(Kind::Binary) && !node.is(Kind::Augmented) && !node.is(Kind::Logical)) return;
  for (const auto& [old, next] : {std::pair(Add, Subtract),
                                  {Subtract, Add},
                                  {Divide, Multiply},
                                  {And, Or},
                                  {Or, And},
                                  {FloorDivide, Modulo},
                                  {Modulo, FloorDivide},
                                  {ShiftLeft, ShiftRight}}) {
    if (node.op == old) offer_operator(node[0], node[1], old, next, in);
  }
}

void swapped_arguments(const Node& node, const Definition& in) {
  const bool has_order = node.op == Operator::Subtract || node.op == Operator::Divide;
  if (node.is(Kind::Binary) && has_order && is_atom(node[0]) && is_atom(node[1])) offer_swap(node[0], node[1], in);
  const std::string_view name = callee_name(node);
  if (words::is_one_of(name, {"cross", "atan2", "lerp", "pow", "outer", "transform_multiply", "quat_slerp"}) &&
      node.children.size() > 2)
    offer_swap(node[1], node[2], in);
  if (name == "where" && node.children.size() == 4) offer_swap(node[2], node[3], in);
}

// As after a line was copied: the name is one that was in use just before.
void wrong_variable(const Node& node, const Definition& in) {
  constexpr std::size_t kNeighbours = 4;
  if (!node.is(Kind::Binary) && !node.is(Kind::Subscript)) return;
  const Node& name = node.is(Kind::Binary) && node[1].is(Kind::Name) ? node[1] : node[0];
  if (!name.is(Kind::Name)) return;
  const std::vector<const Node*> earlier = in.all([&](const Node& it) {
    return it.is(Kind::Name) && it.text != name.text && it.source.data() < name.source.data();
  });
  for (const Node* other : std::span(earlier).last(std::min(earlier.size(), kNeighbours))) in.offer(name, other->text);
}

// A minimum that starts at zero, or a product.
void wrong_initial_value(const Node& node, const Definition& in) {
  const Node* literal = is_assignment(node) && node[0].is(Kind::Name) ? literal_in(node[1]) : nullptr;
  if (literal == nullptr) return;
  const auto changes = in.all([&](const Node& it) {
    return (it.is(Kind::Assign) || it.is(Kind::Augmented)) && it[0].is_name(node[0].text) && &it != &node;
  });
  if (changes.empty() || changes.front()->first_line < node.first_line) return;
  const bool is_zero = literal->source.find_first_not_of("0.") == words::npos;
  const bool is_float = literal->source.find_first_of(".e") != words::npos;
  in.offer(*literal, fmt::format("{}{}", is_zero ? 1 : 0, is_float ? ".0" : ""));
}

// The output's element takes the place of a local variable. The backward pass then finds its last value at each use.
void gradient_overwrite(const Node& node, const Definition& in) {
  if (!is_assignment(node) || !node[0].is(Kind::Subscript)) return;
  const std::string element(node[0].source);
  const std::string_view store = lines_around(in.code, node.source);
  syntax::walk(node[1], [&](const Node& part) {
    if (part.is(Kind::Name)) {
      if (std::ranges::count(in.function.children, part.text, &Node::text) > 0) return;
      std::vector<Edit> edits;
      if (&part == &node[1]) edits.push_back({store});
      for (const Node* use : in.all([&](const Node& it) { return it.is_name(part.text) && &it != &node[1]; }))
        edits.push_back({use->source, element});
      in.edits.push_back({in.code, edited(in.code, std::move(edits))});
    } else if (&node[1] != &part && part.is(Kind::Binary) && node.first_line == node.last_line) {
      // A formula in two steps, without the parentheses that the first had.
      const std::string_view wider(part.source.begin() - 1, part.source.end() + 1);
      const bool is_bracketed = wider.starts_with('(') && wider.ends_with(')') && !words::is_letter(wider.begin()[-1]);
      in.edits.push_back(
          {store, fmt::format("{}{} = {}\n{}", indentation_at(in.code, node.source), element, part.source,
                              edited(store, {{is_bracketed ? wider : part.source, element}}))});
    }
  });
}

constexpr std::string_view kWrongOrOutside = "wrong_output out_of_bounds";

constexpr Fault kPythonFaults[] = {
    {"type_error", 4, "compile_error", at_each_node<type_error>},
    {"literal_in_loop", 30, "compile_error", at_each_node<literal_in_loop>},
    {"unknown_function", 3, "compile_error", at_each_node<unknown_function>},
    {"wrong_index", 0.3, kWrongOrOutside, at_each_node<wrong_index>},
    {"wrong_bound", 2, kWrongOrOutside, at_each_node<wrong_bound>},
    {"missing_guard", 2, kWrongOrOutside, at_each_node<missing_guard>},
    {"lost_atomic", 20, "race", at_each_node<lost_atomic>},
    {"overwritten_sum", 5, "wrong_output", at_each_node<overwritten_sum>},
    {"wrong_operator", 0.6, "wrong_output", at_each_node<wrong_operator>},
    {"swapped_arguments", 1.5, "wrong_output", at_each_node<swapped_arguments>},
    {"wrong_variable", 0.3, kWrongOrOutside, at_each_node<wrong_variable>},
    {"wrong_initial_value", 15, "wrong_output", at_each_node<wrong_initial_value>},
    {"gradient_overwrite", 40, "wrong_gradient", at_each_node<gradient_overwrite>},
};

}  // namespace

std::span<const Fault> python_faults() { return kPythonFaults; }

}  // namespace kgen::repair
