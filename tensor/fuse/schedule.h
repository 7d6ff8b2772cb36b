// Fits roots into one kernel, or says which reduction is in the way.
#pragma once

#include "tensor/fuse/plan.h"

namespace kgen::tensor {

// The kernel would compute `fold` again and again, or cannot share it among its threads.
struct Conflict {
  NodeId fold = 0;
  NodeId within = 0;  // The reduction or the root that uses it.
};

struct Schedule {
  Kernel kernel;
  std::vector<Conflict> conflicts;
  std::optional<NodeId> lead;  // The fold that the kernel is built around.
};

Schedule schedule_for(const Plan& plan, const Policy& policy, NodeId root);
std::optional<Kernel> merged(const Plan& plan, const Policy& policy, const Kernel& first, const Kernel& second);

Sink sink_of(const Graph& graph, NodeId id);

// A sum of products in which each factor is used for many outputs, as in a matmul or a convolution.
bool is_matrix_product(const Plan& plan, NodeId id);

// The inputs, stored nodes and folds that a value is made of by maps and views alone.
std::vector<Use> leaves_of(const Plan& plan, const Use& value, bool is_root = false);

}  // namespace kgen::tensor
