#include "tensor/graph/program.h"

#include <algorithm>

#include "language/diagnostics.h"

namespace kgen::tensor {
namespace {

constexpr int kMostForLeastSize = 200;

bool grows_with_sizes(const Index& index) {
  return std::ranges::all_of(index.terms(), [](const auto& term) { return term.factor > 0 || term.atoms.empty(); });
}

}  // namespace

std::vector<bool> Program::live_nodes() const {
  std::vector<bool> live(graph.nodes.size());
  for (const Port& output : outputs) live[output.node] = true;
  for (std::size_t id = live.size(); id-- > 0;) {
    if (!live[id]) continue;
    for (const NodeId operand : graph.nodes[id].operands) live[operand] = true;
  }
  return live;
}

Sizes Program::least_sizes() const {
  Sizes least;
  for (const std::string& size : sizes) least[size] = 1;
  for (const Index& given : graph.never_negative) {
    const Index need = graph.expanded(given);
    std::ptrdiff_t last = -1;
    need.for_each_atom([&](const Atom& atom) {
      if (atom.kind == Atom::Kind::Size) last = std::max(last, std::ranges::find(sizes, atom.key) - sizes.begin());
    });
    const bool grows = grows_with_sizes(given) || grows_with_sizes(need);
    while (!grows || value_of(need, least) < 0) {
      if (!grows || last < 0 || ++least[sizes[last]] > kMostForLeastSize)
        throw Refusal(reason::kUnsupportedFeature, "no least sizes ensure that " + python_text(need) + " >= 0");
    }
  }
  return least;
}

std::vector<std::pair<Parameter, std::optional<NodeId>>> Program::parameters() const {
  std::vector<std::pair<Parameter, std::optional<NodeId>>> result;
  const auto add = [&](const Port& port, Parameter::Role role) {
    const Node& node = graph[port.node];
    const Type type = node.is_number && !is_float(node.type) ? Type::Int32 : node.type;
    Parameter parameter{port.name, role, std::string(name_of(type)), {}, port.domain};
    for (const Index& extent : node.shape) parameter.shape.push_back(python_text(graph.expanded(extent)));
    if (port.domain == Domain::Index) parameter.bound = python_text(graph.expanded(port.bound));
    result.emplace_back(std::move(parameter), port.node);
  };
  for (const Port& input : inputs) {
    if (!graph[input.node].is_number) add(input, Parameter::Role::Input);
  }
  for (const Port& output : outputs) add(output, Parameter::Role::Output);
  for (const Port& input : inputs) {
    if (graph[input.node].is_number) add(input, Parameter::Role::Number);
  }
  for (const std::string& size : sizes) {
    if (std::ranges::count(inputs, size, &Port::name) == 0)
      result.emplace_back(Parameter{size, Parameter::Role::Size, "int32"}, std::nullopt);
  }
  return result;
}

}  // namespace kgen::tensor
