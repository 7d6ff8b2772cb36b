#include "language/specification/formulas.h"

#include <algorithm>

#include "language/builtin_table.h"
#include "language/names.h"
#include "support/ranges.h"
#include "support/text.h"

namespace kgen::specification {
namespace {

using syntax::Kind;
using syntax::Node;
using syntax::Operator;

// With $0, $1 and so on for the arguments. Empty if there is no wording for so many.
std::string_view wording_of(std::string_view name, std::size_t arguments) {
  using Wording = std::pair<std::size_t, std::string_view>;
  static const auto kWordings = [] {
    NameTable<std::vector<Wording>> wordings = {
        {"constant", {{1, "$0"}}}, {"static", {{1, "$0"}}}, {"norm_l2", {{1, "‖$0‖"}}}};  // These are no builtins.
    for (const BuiltinRow& row : builtin_rows()) {
      const std::string_view words = row.facts.words;
      std::size_t taken = 0;
      for (std::size_t at = words.find('$'); at != std::string_view::npos; at = words.find('$', at + 1))
        taken = std::max<std::size_t>(taken, words[at + 1] - '0' + 1);
      wordings[row.name.substr(row.name.find_first_not_of('_'))].emplace_back(taken, words);
    }
    return wordings;
  }();
  const std::vector<Wording>* wordings = lookup(kWordings, name);
  const Wording* found = wordings != nullptr ? find_by(*wordings, arguments, &Wording::first) : nullptr;
  return found != nullptr ? found->second : "";
}

// From loosest to tightest. A phrase needs parentheses wherever it is part of something else.
enum Binding : std::uint8_t { kPhrase, kOr, kAnd, kNot, kRelation, kBits, kSum, kProduct, kSign, kPower, kAtom };

struct Sign {
  std::string_view text;
  Binding binding;
};

Sign sign_of(Operator op) {
  switch (op) {
    case Operator::Add: return {" + ", kSum};
    case Operator::Subtract: return {" − ", kSum};
    case Operator::Multiply:
    case Operator::MatrixMultiply: return {" · ", kProduct};
    case Operator::Divide: return {" / ", kProduct};
    case Operator::FloorDivide: return {" div ", kProduct};
    case Operator::Modulo: return {" mod ", kProduct};
    case Operator::Power: return {"^", kPower};
    case Operator::BitAnd: return {" bitwise-and ", kBits};
    case Operator::BitOr: return {" bitwise-or ", kBits};
    case Operator::BitXor: return {" bitwise-xor ", kBits};
    case Operator::ShiftLeft: return {" shifted left by ", kBits};
    case Operator::ShiftRight: return {" shifted right by ", kBits};
    case Operator::Plus: return {"+", kSign};
    case Operator::Minus: return {"−", kSign};
    case Operator::Invert: return {"bitwise-not ", kBits};
    case Operator::Not: return {"not ", kNot};
    case Operator::And: return {" and ", kAnd};
    case Operator::Or: return {" or ", kOr};
    case Operator::Less: return {" < ", kRelation};
    case Operator::LessEqual: return {" ≤ ", kRelation};
    case Operator::Greater: return {" > ", kRelation};
    case Operator::GreaterEqual: return {" ≥ ", kRelation};
    case Operator::Equal:
    case Operator::Is: return {" = ", kRelation};
    case Operator::In: return {" ∈ ", kRelation};
    case Operator::NotIn: return {" ∉ ", kRelation};
    default: return {" ≠ ", kRelation};
  }
}

std::string_view component_type(std::string_view suffix) {
  constexpr std::pair<std::string_view, std::string_view> kSuffixes[] = {
      {"", "float32"}, {"f", "float32"}, {"d", "float64"}, {"h", "float16"}, {"i", "int32"}, {"ui", "uint32"},
      {"b", "int8"},   {"ub", "uint8"},  {"s", "int16"},   {"us", "uint16"}, {"l", "int64"}, {"ul", "uint64"}};
  const auto* found = std::ranges::find(kSuffixes, suffix, [](const auto& entry) { return entry.first; });
  return found != std::end(kSuffixes) ? found->second : "";
}

bool is_scalar_type(std::string_view name) {
  const std::string_view stem = name.substr(0, std::ranges::find_if(name, is_digit) - name.begin());
  return stem == "float" || stem == "int" || stem == "uint" || name == "bool";
}

// Empty if the name is not that of one of Warp's types of numbers.
std::string numeric_type(std::string_view name) {
  if (is_scalar_type(name)) return std::string(name) + (name == "float" || name == "int" ? "32" : "");
  const auto composite = [&](std::size_t stem, const std::string& shape) {
    const std::string_view component = component_type(name.substr(stem));
    return component.empty() ? "" : shape + " of " + std::string(component);
  };
  if (name.starts_with("vec") && name.size() > 3 && is_digit(name[3]))
    return composite(4, name[3] + std::string("-vector"));
  if (name.starts_with("mat") && name.size() > 4 && is_digit(name[3]))
    return composite(5, name[3] + std::string("×") + name[4] + " matrix");
  for (const auto& [stem, shape] : {std::pair<std::string_view, const char*>("quat", "quaternion (x, y, z, w)"),
                                    {"transform", "rigid transform (translation, rotation)"},
                                    {"spatial_vector", "spatial 6-vector"},
                                    {"spatial_matrix", "spatial 6×6 matrix"}}) {
    if (name.starts_with(stem)) return composite(stem.size(), shape);
  }
  return "";
}

class Writer {
 public:
  explicit Writer(std::string& out) : out_(out) {}

  // In parentheses if it binds less tightly than `least`.
  void write(const Node& node, int least = kPhrase) {
    const std::size_t start = out_.size();
    if (write_bare(node) < least) out_.insert(start, "(") += ')';
  }

  void write_list(syntax::Nodes nodes) {
    for (const Node* const& node : nodes) {
      if (&node != nodes.data()) out_ += ", ";
      write(*node, nodes.size() > 1 && !node->is(Kind::Keyword) ? kOr : kPhrase);
    }
  }

 private:
  Binding write_bare(const Node& node) {
    switch (node.kind) {
      case Kind::Singleton: out_ += node.text == "True" ? "true" : node.text == "False" ? "false" : "nothing"; break;
      case Kind::Attribute: return attribute(node);
      case Kind::Subscript: return subscript(node);
      case Kind::Call: return call(node);
      case Kind::Keyword:
        out_.append(node.text).append(": ");
        write(node[0], kOr);
        break;
      case Kind::Starred:
        out_ += "the components of ";
        write(node[0], kAtom);
        return kPhrase;
      case Kind::Slice: return slice(node);
      case Kind::Tuple:
      case Kind::List: parenthesized(node.children); break;
      case Kind::Unary:
        out_ += sign_of(node.op).text;
        write(node[0], std::max(sign_of(node.op).binding, kSign));
        return sign_of(node.op).binding;
      case Kind::Binary:
      case Kind::Logical: return chain(node);
      case Kind::Compare:
        write(node[0], kSum);
        for (const Node* comparand : node.children.subspan(1)) {
          out_ += sign_of(comparand->op).text;
          write((*comparand)[0], kSum);
        }
        return kRelation;
      case Kind::Conditional: return fill("$1 if $0, and $2 if not", node.children);
      default: out_ += node.source;
    }
    return kAtom;
  }

  void parenthesized(syntax::Nodes nodes) {
    out_ += '(';
    write_list(nodes);
    out_ += ')';
  }

  Binding chain(const Node& node) {
    const auto [text, binding] = sign_of(node.op);
    // Few readers know how these bind among themselves.
    const int inner = binding == kBits ? kSign : binding <= kAnd ? kNot : binding == kPower ? kAtom : binding;
    write(node[0], inner);
    for (const Node* operand : node.children.subspan(1)) {
      out_ += text;
      write(*operand, std::max(inner, binding + 1));
    }
    return binding;
  }

  Binding attribute(const Node& node) {
    if (!is_warp_attribute(node)) {
      write(node[0], kAtom);
      out_.append(".").append(node.text);
    } else if (const std::string type = numeric_type(node.text); !type.empty()) {
      out_ += type;
    } else {
      out_ += node.text == "pi"        ? "π"
              : node.text == "tau"     ? "(2π)"
              : node.text == "HALF_PI" ? "(π/2)"
              : node.text == "inf"     ? "∞"
              : node.text == "nan"     ? "NaN"
                                       : node.text;
    }
    return kAtom;
  }

  Binding subscript(const Node& node) {
    if (node[0].is(Kind::Attribute) && node[0].text == "shape")
      return fill("the size of $0 along axis $1", std::array{&node[0][0], &node[1]});
    write(node[0], kAtom);
    out_ += '[';
    write_list(node[1].is(Kind::Tuple) ? node[1].children : node.children.last(1));
    out_ += ']';
    return kAtom;
  }

  Binding slice(const Node& node) {
    constexpr std::array<std::string_view, 3> kWords = {" from ", " below ", " in steps of "};
    out_ += "all";
    for (std::size_t index = 0; index < kWords.size(); ++index) {
      if (node.children[index] == nullptr) continue;
      out_ += kWords[index];
      write(node[index], kSum);
    }
    return kAtom;
  }

  Binding fill(std::string_view words, syntax::Nodes arguments) {
    if (words == "$0") return write_bare(*arguments[0]);
    // Bars and brackets hold their arguments, and make one symbol of them.
    const bool is_symbol = words.find(' ') == std::string_view::npos || words.starts_with("⟨");
    for (std::size_t at = 0; at < words.size(); ++at) {
      if (words[at] != '$') {
        out_ += words[at];
      } else {
        write(*arguments[words[++at] - '0'], is_symbol ? kOr : kSign);
      }
    }
    return !is_symbol ? kPhrase : words.ends_with("²") ? kPower : kAtom;
  }

  Binding construct(std::string_view name, const std::string& type, syntax::Nodes arguments) {
    if (is_scalar_type(name) && arguments.size() == 1) {
      const bool is_own_literal = arguments[0]->is_literal() && (name == "float" || name == "int" || name == "bool");
      return fill(is_own_literal ? "$0" : "$0 as " + type, arguments);
    }
    out_.append(arguments.empty() ? "the zero " : "the ").append(type);
    if (arguments.size() == 1) return fill(" made from $0", arguments);
    if (!arguments.empty()) out_ += name.starts_with("mat") ? " with, row by row, " : " with ";
    if (!arguments.empty()) parenthesized(arguments);
    return kPhrase;
  }

  Binding atomic(std::string_view name, syntax::Nodes arguments) {
    const std::size_t values = name == "cas" ? 2 : 1;
    const std::size_t start = out_.size();
    write(*arguments[0], kAtom);
    out_ += '[';
    write_list(arguments.subspan(1, arguments.size() - 1 - values));
    const std::string element = out_.substr(start) + "]";
    out_.resize(start);
    out_.append("the earlier value of ").append(element).append(", which atomically ");
    const std::string change = name == "add"    ? "increases by $0"
                               : name == "sub"  ? "decreases by $0"
                               : name == "cas"  ? "becomes $1 if it equals $0"
                               : name == "exch" ? "becomes $0"
                                                : "becomes the " + std::string(name) + " of itself and $0";
    return fill(change, arguments.last(values));
  }

  Binding call(const Node& node) {
    const std::string_view name = callee_name(node);
    const syntax::Nodes arguments = node.children.subspan(1);
    const bool is_plain =
        std::ranges::none_of(arguments, [](const Node* it) { return it->is(Kind::Keyword) || it->is(Kind::Starred); });
    if (const std::string type = numeric_type(name); !type.empty()) return construct(name, type, arguments);
    if (is_plain && name.starts_with("atomic_") && arguments.size() > 2) return atomic(name.substr(7), arguments);
    if (const std::string_view words = is_plain ? wording_of(name, arguments.size()) : ""; !words.empty())
      return fill(words, arguments);
    if (name.empty()) write(node[0], kAtom);
    // The rest are known by their names, such as sin, max and "tile load".
    const bool is_long = name.find('_') != std::string_view::npos;
    if (is_long) out_ += "Warp's ";
    std::ranges::replace_copy(name, std::back_inserter(out_), '_', ' ');
    if (is_long) out_ += " of ";
    parenthesized(arguments);
    return is_long ? kPhrase : kAtom;
  }

  std::string& out_;
};

}  // namespace

std::string_view callee_name(const Node& call) {
  if (!call.is(Kind::Call)) return "";
  constexpr std::string_view kPythons[] = {"abs", "bool", "float", "int", "len", "max", "min", "range", "reversed"};
  const bool is_pythons = call[0].is(Kind::Name) && contains(kPythons, call[0].text);
  return is_pythons || is_warp_attribute(call[0]) ? call[0].text : "";
}

void append_formula(std::string& out, const Node& expression) { Writer(out).write(expression); }

void append_formulas(std::string& out, syntax::Nodes expressions) { Writer(out).write_list(expressions); }

void append_type(std::string& out, const Node& annotation) {
  const bool is_applied = annotation.is(Kind::Call) || annotation.is(Kind::Subscript);
  const std::string_view name = (is_applied ? annotation[0] : annotation).text;
  if (is_applied && name.starts_with("array")) {
    std::string rank(name.size() > 5 ? name.substr(5, 1) : "1");
    const Node* element = nullptr;
    for (const Node* argument : annotation.children.subspan(1)) {
      if (argument->is(Kind::Keyword) && argument->text == "ndim") {
        rank = (*argument)[0].source;
      } else {
        element = argument->is(Kind::Keyword) ? &(*argument)[0] : argument;
      }
    }
    out.append(rank).append("-D array");
    if (element != nullptr) append_type(out.append(" of "), *element);
  } else if (const std::string type = is_applied ? "" : numeric_type(name); !type.empty()) {
    out += type;
  } else {
    name == "Any" ? void(out += "any type") : append_formula(out, annotation);
  }
}

}  // namespace kgen::specification
