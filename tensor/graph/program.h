// A graph with the parameters of `forward` and `solve`.
#pragma once

#include "tensor/graph/graph.h"
#include "tensor/interface.h"

namespace kgen::tensor {

struct Port {
  std::string name;
  NodeId node = 0;  // An `int` parameter is a size too, and its node is a Position.
  Domain domain = Domain::Any;
  Index bound;
};

struct Program {
  Graph graph;
  std::vector<Port> inputs;  // Tensors and numbers, in the order of `forward`.
  std::vector<Port> outputs;
  std::vector<std::string> sizes;
  std::vector<std::string> operators;  // Each call, in order.

  std::vector<bool> live_nodes() const;
  Sizes least_sizes() const;  // Any that are no smaller are allowed too.

  // The parameters of `solve`, and the node of each that is no mere size.
  std::vector<std::pair<Parameter, std::optional<NodeId>>> parameters() const;
};

}  // namespace kgen::tensor
