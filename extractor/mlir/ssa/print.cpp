// Prints the live part of a module in MLIR's custom syntax.

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "extractor/mlir/ssa/graph.h"

namespace kgen::mlir {
namespace {

constexpr std::size_t kLongSignature = 100;

// What vector.contract refers to.
constexpr std::string_view kMatmul = R"(#matmul = {
  indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (i, j)>],
  iterator_types = ["parallel", "parallel", "reduction"]
}

)";

// As MLIR names integers (%c0, %c-1_i32), and likewise floats that are short to write (%c0.5_f32).
std::string constant_name(const Node& node, const std::string& literal) {
  if (node.type.is_vector()) return literal == "dense<0.0>" || literal == "dense<0>" ? "zeros" : "cst";
  if (node.type.scalar == Scalar::Bool) return literal;
  if (node.type.is_index) return "c" + literal;
  if (node.type.is_real() && (literal.size() > 7 || literal.find_first_of("x+") != std::string::npos)) return "cst";
  return fmt::format("c{}_{}", literal.ends_with(".0") ? literal.substr(0, literal.size() - 2) : literal,
                     node.type.text());
}

// The items whose counterparts in `deciding` are live.
std::vector<Node*> kept(const std::vector<Node*>& items, const std::vector<Node*>& deciding) {
  std::vector<Node*> result;
  for (std::size_t index = 0; index < items.size(); ++index) {
    if (deciding[index]->live) result.push_back(items[index]);
  }
  return result;
}

template <typename Items, typename Spell>
std::string listed(const Items& items, Spell spell, std::string_view separator = ", ") {
  std::string text;
  for (const auto& item : items) text.append(text.empty() ? "" : separator).append(spell(item));
  return text;
}

std::string types_of(const std::vector<Node*>& nodes) {
  return listed(nodes, [](const Node* node) { return node->type.text(); });
}

class FunctionPrinter {
 public:
  explicit FunctionPrinter(std::string& out) : out_(out) {}

  void print(const Function& function, bool is_kernel) {
    std::string parameters = declared(function.body.arguments);
    if (parameters.size() > kLongSignature) parameters = "\n      " + declared(function.body.arguments, ",\n      ");
    const std::string results = listed(function.results, [](const Ty& type) { return type.text(); });
    line() += fmt::format("{} @{}({}) ", is_kernel ? "gpu.func" : "func.func private", function.symbol, parameters);
    if (!results.empty()) out_ += function.results.size() > 1 ? "-> (" + results + ") " : "-> " + results + " ";
    out_ += is_kernel ? "kernel {\n" : "{\n";
    ++depth_;
    for (Node* node : function.constants) {
      if (node->live) print_constant(*node);
    }
    --depth_;
    print_region(function.body, is_kernel ? "gpu.return" : "return", function.body.yields);
    line() += "}\n";
  }

 private:
  std::string& line() { return out_.append(2 * static_cast<std::size_t>(depth_), ' '); }

  const std::string& name(Node* node) {
    node = resolved(node);
    std::string& chosen = names_[node];
    if (!chosen.empty()) return chosen;
    if (node->name.empty()) return chosen = fmt::format("%{}", unnamed_++);
    const std::string base = "%" + identifier(node->name);
    int& suffix = suffixes_[base];
    for (chosen = base; !taken_.insert(chosen).second;) chosen = fmt::format("{}_{}", base, ++suffix);
    return chosen;
  }

  std::string names(const std::vector<Node*>& nodes) {
    return listed(nodes, [&](Node* node) { return name(node); });
  }

  std::string declared(const std::vector<Node*>& nodes, std::string_view separator = ", ") {
    return listed(nodes, [&](Node* node) { return name(node) + ": " + node->type.text(); }, separator);
  }

  // "%sum = %c0, %count = %c1", for the first region of a loop.
  std::string bindings(const Op& loop) {
    const std::vector<Node*>& arguments = loop.regions[0].arguments;
    return listed(kept(arguments, arguments),
                  [&](Node* node) { return name(node) + " = " + name(loop.initial[node->position]); });
  }

  void print_constant(Node& node) {
    const std::string literal = constant_text(node.type, node.constant);
    node.name = constant_name(node, literal);
    const bool is_flag = node.type == Ty{Scalar::Bool};
    line() += fmt::format("{} = arith.constant {}{}\n", name(&node), literal, is_flag ? "" : " : " + node.type.text());
  }

  // An empty scf.yield is implied.
  void print_region(const Region& region, const std::string& terminator, const std::vector<Node*>& yields,
                    bool implied = false) {
    ++depth_;
    for (const Op* op : region.ops) {
      if (op->live) print(*op);
    }
    if (!yields.empty()) {
      line() += fmt::format("{} {} : {}\n", terminator, names(yields), types_of(yields));
    } else if (!implied) {
      line() += terminator + "\n";
    }
    --depth_;
  }

  void print(const Op& op) {
    const bool has_regions = op.name == kIf || op.name == kFor || op.name == kWhile;
    const std::vector<Node*> results = has_regions ? kept(op.results, op.results) : op.results;
    line();
    // A loop's body uses its arguments most, so they get the plain names.
    if (op.name == kFor) bindings(op);
    if (op.name == kWhile) names(kept(op.regions[1].arguments, op.results));
    if (!results.empty()) out_ += names(results) + " = ";
    out_.append(op.name).append(" ");
    const std::string arrow = results.empty() || !has_regions ? "" : " -> (" + types_of(results) + ")";
    if (op.name == kIf) return print_if(op, arrow);
    if (op.name == kFor) return print_for(op, arrow);
    if (op.name == kWhile) return print_while(op, results);
    auto operand = op.operands.begin();
    for (const char c : op.syntax) {
      c == '$' ? out_ += name(*operand++) : out_ += c;
      if (c == '\n') line();
    }
    out_ += '\n';
  }

  void print_if(const Op& op, const std::string& arrow) {
    out_ += name(op.operands[0]) + arrow + " {\n";
    print_region(op.regions[0], "scf.yield", kept(op.regions[0].yields, op.results), true);
    if (!arrow.empty() || std::ranges::any_of(op.regions[1].ops, &Op::live)) {
      line() += "} else {\n";
      print_region(op.regions[1], "scf.yield", kept(op.regions[1].yields, op.results), true);
    }
    line() += "}\n";
  }

  void print_for(const Op& op, const std::string& arrow) {
    out_ += name(op.induction);
    out_ += fmt::format(" = {} to {} step {}", name(op.operands[0]), name(op.operands[1]), name(op.operands[2]));
    out_ += (arrow.empty() ? "" : " iter_args(" + bindings(op) + ")" + arrow) + " {\n";
    print_region(op.regions[0], "scf.yield", kept(op.regions[0].yields, op.results), true);
    line() += "}\n";
  }

  void print_while(const Op& op, const std::vector<Node*>& results) {
    const auto& [test, body] = op.regions;
    const std::vector<Node*> carried = kept(test.arguments, test.arguments);
    if (!carried.empty()) out_ += "(" + bindings(op) + ") ";
    out_ += fmt::format(": ({}) -> ({}) {{\n", types_of(carried), types_of(results));
    print_region(test, "", {}, true);
    ++depth_;
    line() += "scf.condition(" + name(op.operands[0]) + ")";
    if (!results.empty()) out_ += " " + names(kept(test.yields, op.results)) + " : " + types_of(results);
    out_ += "\n";
    --depth_;
    line() += "} do {\n";
    if (!results.empty()) line() += "^bb0(" + declared(kept(body.arguments, op.results)) + "):\n";
    print_region(body, "scf.yield", kept(body.yields, test.arguments));
    line() += "}\n";
  }

  std::string& out_;
  int depth_ = 1;
  int unnamed_ = 0;
  std::unordered_map<const Node*, std::string> names_;
  std::unordered_map<std::string, int> suffixes_;
  std::unordered_set<std::string> taken_;
};

// Each function comes after those that it calls.
void print_reachable(const Function& function, GpuModule& module, std::set<const Function*>& printed,
                     std::string& out) {
  if (!printed.insert(&function).second) return;
  for (const Op& op : function.ops) {
    if (op.live && op.callee != nullptr) print_reachable(*op.callee, module, printed, out);
  }
  if (!out.empty()) out += "\n";
  FunctionPrinter(out).print(function, &function == &module.functions.front());
}

}  // namespace

std::string print(GpuModule& module) {
  for (Function& function : module.functions) mark_live(function);
  std::string functions;
  std::set<const Function*> printed;
  print_reachable(module.functions.front(), module, printed, functions);
  const std::string aliases(functions.find("#matmul") != std::string::npos ? kMatmul : "");
  return aliases + "gpu.module @kernels {\n" + functions + "}\n";
}

}  // namespace kgen::mlir
