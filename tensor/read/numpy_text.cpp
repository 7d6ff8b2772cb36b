#include "tensor/read/numpy_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "support/text.h"
#include "support/words.h"
#include "tensor/operators/operators.h"
#include "tensor/read/call_site.h"
#include "tensor/read/read.h"

namespace kgen::tensor {
namespace {

using Arguments = std::map<std::string, std::string, std::less<>>;

struct Spelling {
  std::string condition;  // Such as `mode="reflect"`.
  std::string text;
};

struct Spellings {
  std::multimap<std::string, Spelling, std::less<>> operators;
  std::vector<std::pair<std::string, std::string>> functions;  // Names and definitions. Each uses only earlier ones.
};

const Spellings& spellings() {
  static const Spellings kSpellings = [] {
    Spellings all;
    for (const std::string_view part : split(numpy_spellings(), '\n')) {
      const std::string line(part);
      if (line.empty() || line[0] == '#') continue;
      if (line.starts_with("def ")) all.functions.emplace_back(words::word_at(line, 4), "");
      if (line.starts_with("def ") || line[0] == ' ') {
        all.functions.back().second += line + "\n";
        continue;
      }
      const std::size_t colon = line.find(": ");
      const std::size_t space = std::min(line.find(' '), colon);
      const std::string condition = space < colon ? line.substr(space + 1, colon - space - 1) : "";
      all.operators.emplace(line.substr(0, space), Spelling{condition, line.substr(colon + 2)});
    }
    return all;
  }();
  return kSpellings;
}

std::string bracketed_if_compound(const std::string& text) {
  int depth = 0;
  for (const char letter : text) {
    depth += (letter == '(' || letter == '[' ? 1 : 0) - (letter == ')' || letter == ']' ? 1 : 0);
    if (depth == 0 && (letter == ' ' || letter == '-' || letter == '~')) return "(" + text + ")";
  }
  return text;
}

// `{name}` is an argument, and `<<...>>` is left out if one of its arguments is None or False.
std::string filled(std::string_view text, const Arguments& arguments) {
  std::string result;
  std::size_t optional_from = 0;
  bool is_absent = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text.substr(at).starts_with("<<")) {
      std::tie(optional_from, is_absent) = std::pair(result.size(), false);
      ++at;
    } else if (text.substr(at).starts_with(">>")) {
      if (is_absent) result.resize(optional_from);
      ++at;
    } else if (text[at] == '{') {
      const std::string_view name = words::word_at(text, at + 1);
      const std::string& value = arguments.at(std::string(name));
      is_absent = is_absent || value == "None" || value == "False";
      at += name.size() + 1;
      const bool follows =
          result.ends_with("(") || result.ends_with("[") || result.ends_with(", ") || result.ends_with("=");
      const std::string_view rest = text.substr(std::min(text.find_first_not_of("<>", at + 1), text.size()));
      result += text.size() == name.size() + 2 || (follows && rest.find_first_of(",)]") == 0)
                    ? value
                    : bracketed_if_compound(value);
    } else {
      result += text[at];
    }
  }
  return result;
}

class Rewriter {
 public:
  bool lacks_an_operator = false;

  std::string text_of(const syntax::Node& node) {
    if (node.is(syntax::Kind::Call)) return call_text(node, "");
    if (node.is(syntax::Kind::Attribute) && is_module(node) && find_type(node.text))
      return node.text == "bool" ? "bool" : "np." + std::string(node.text);
    if (node.is(syntax::Kind::Attribute) && node[0].is(syntax::Kind::Call) &&
        words::is_one_of(node.text, {"values", "indices"}))
      return call_text(node[0], "." + std::string(node.text));
    if (node.is(syntax::Kind::Attribute) && node.text == "mT")
      return bracketed_if_compound(text_of(node[0])) + ".swapaxes(-1, -2)";
    // Anything else keeps its text around that of its parts.
    const bool binds_tightly = node.is(syntax::Kind::Binary) || node.is(syntax::Kind::Unary) ||
                               node.is(syntax::Kind::Attribute) || node.is(syntax::Kind::Subscript) ||
                               node.is(syntax::Kind::Compare) || node.is(syntax::Kind::Comparand);
    std::string text;
    std::size_t copied = 0;
    for (const syntax::Node* child : node.children) {
      if (child == nullptr) continue;
      const std::string part = text_of(*child);
      const bool may_loosen = binds_tightly && (child->is(syntax::Kind::Call) || child->is(syntax::Kind::Attribute));
      const auto start = static_cast<std::size_t>(child->source.data() - node.source.data());
      text.append(node.source.substr(copied, start - copied)).append(may_loosen ? bracketed_if_compound(part) : part);
      copied = start + child->source.size();
    }
    return text.append(node.source.substr(copied));
  }

 private:
  // An operator that is no more than a primitive has the parameters a, b and c.
  Arguments arguments_of(const CallSite& site) {
    Arguments arguments;
    const syntax::Node* definition = find_operator(site.name);
    for (std::size_t place = 0; definition == nullptr && place < site.positional.size(); ++place)
      arguments[std::string(1, static_cast<char>('a' + place))] = text_of(*site.positional[place]);
    std::size_t next = 0;
    for (const syntax::Node* parameter : definition != nullptr ? definition->children : syntax::Nodes()) {
      std::string& value = arguments[std::string(parameter->text)];
      if (parameter->op == syntax::Operator::Multiply) {
        const bool is_several = site.positional.size() - next > 1 || site.positional[next]->is(syntax::Kind::Starred);
        while (next < site.positional.size()) value += (value.empty() ? "" : ", ") + text_of(*site.positional[next++]);
        arguments["tuple"] = is_several ? "(" + value + ")" : value;
      } else if (next < site.positional.size()) {
        value = text_of(*site.positional[next++]);
      } else {
        const auto given = site.keywords.find(parameter->text);
        value = text_of(given != site.keywords.end() ? *given->second : (*parameter)[0]);
      }
    }
    return arguments;
  }

  std::string call_text(const syntax::Node& call, const std::string& field) {
    const CallSite site(call);
    const Arguments arguments = arguments_of(site);
    if (syntax::attribute_root(call[0]).is_name("math"))
      return fmt::format("{}({})", call[0].source, arguments.at("a"));
    const auto [first, end] = spellings().operators.equal_range(std::string(site.name) + field);
    for (const auto& [name, spelling] : std::ranges::subrange(first, end)) {
      const std::size_t equals = spelling.condition.find('=');
      if (equals != words::npos &&
          arguments.at(spelling.condition.substr(0, equals)) != spelling.condition.substr(equals + 1))
        continue;
      const std::string text = filled(spelling.text, arguments);
      const std::string reduction = arguments.contains("reduction") ? arguments.at("reduction") : "\"none\"";
      return reduction == "\"none\"" ? text : fmt::format("np.{}({})", words::word_at(reduction, 1), text);
    }
    lacks_an_operator = true;
    return "";
  }
};

// NumPy makes a float64 of an integer and a float32, and of two Python floats.
bool may_widen(const Program& program) {
  const Graph& graph = program.graph;
  return std::ranges::any_of(graph.nodes, [&](const Node& node) {
    if (node.is_map(Op::Where)) return graph[node.operands[1]].is_number && graph[node.operands[2]].is_number;
    return node.is_map(Op::Cast) && is_float(node.type) && !node.is_number &&
           graph[node.operands[0]].type != Type::Bool && node.made_by != "float" && node.made_by != "to" &&
           node.made_by != "arange";
  });
}

std::string return_text(const Program& program, const syntax::Node& returned, Rewriter& rewriter) {
  std::string text;
  for (std::size_t place = 0; place < program.outputs.size(); ++place) {
    std::string value = rewriter.text_of(returned.is(syntax::Kind::Tuple) ? returned[place] : returned);
    if (may_widen(program) && is_float(program.graph[program.outputs[place].node].type))
      value = bracketed_if_compound(value) + ".astype(np.float32)";
    text += (place == 0 ? "" : ", ") + value;
  }
  return "    return " + text + "\n";
}

}  // namespace

std::string numpy_text(const Program& program, std::string_view torch_source) {
  // NumPy rounds to float16 within its sums too.
  if (std::ranges::count(program.graph.nodes, Type::Float16, &Node::type) > 0) return "";
  const syntax::Tree module = syntax::parse(torch_source);
  const syntax::Node& forward = forward_in(module);
  std::string text;
  for (int line = forward.location.line; line <= forward.body[0]->last_line; ++line)
    text.append(module.lines[line - 1]).append("\n");
  for (std::size_t at = 0; (at = text.find("torch.Tensor")) != words::npos;) text.replace(at, 12, "np.ndarray");
  Rewriter rewriter;
  for (const syntax::Node* statement : forward.body.subspan(1, forward.body.size() - 2)) {
    const std::string value = rewriter.text_of((*statement)[1]);
    if (value != (*statement)[0].source) text += fmt::format("    {} = {}\n", (*statement)[0].source, value);
  }
  text += return_text(program, (*forward.body.back())[0], rewriter);
  if (rewriter.lacks_an_operator) return "";
  for (const auto& [name, definition] : std::views::reverse(spellings().functions)) {
    bool is_called = false;
    words::for_each_match(text, name + "(",
                          [&](std::size_t at) { is_called = is_called || words::starts_word(text, at); });
    if (!is_called) continue;
    // A variable must not hide the function.
    if (text.find("    " + name + " = ") != words::npos) return "";
    text.insert(0, definition + "\n\n");
  }
  return (text.find("math.") != words::npos ? "import math\n\n" : "") + ("import numpy as np\n\n\n" + text);
}

}  // namespace kgen::tensor
