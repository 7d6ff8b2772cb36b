// Which values go to memory, which kernel computes each, and how its threads share the work.
#pragma once

#include <set>

#include "tensor/graph/program.h"

namespace kgen::tensor {

// A node at a position, in a kernel's variables.
struct Use {
  NodeId node = 0;
  Indices at;

  bool operator==(const Use&) const = default;
};

enum class Sink : std::uint8_t {
  Store,
  Total,  // A sum over everything, which threads add to.
  Scatter,
};

// A node that a kernel writes to memory.
struct Root {
  NodeId node = 0;
  Sink sink = Sink::Store;
  Indices variables;  // Those of its loops.
  Indices at;         // In the node that is stored, or in the operand that is summed or scattered.
};

// Who works on one position of a kernel's outer variables.
enum class Team : std::uint8_t { Thread, Warp, Block, Tile };

struct Kernel {
  Team team = Team::Thread;
  Indices outer;
  std::vector<Root> roots;
  std::optional<Use> product;  // The sum of products that the tiles compute.
  std::vector<Use> shared;     // The reductions that are done once for each outer position, in order.
  std::vector<Use> scans;      // In order. Each runs along the one inner variable of its roots.
  std::set<NodeId> folds;      // All reductions and scans that it computes.
  std::set<NodeId> loads;
};

struct Policy {
  bool fuses = true;  // Otherwise each operator has a kernel, and each output a thread.
  Team row_team = Team::Warp;
};

struct Plan {
  Graph graph;
  std::set<NodeId> stored;                // Whoever uses one of these loads it.
  std::map<NodeId, std::string> buffers;  // The names of the inputs, the outputs and the scratch.
  std::vector<NodeId> scratch;
  std::set<std::string> names;  // Of all those and the sizes, which no local may hide.
  std::vector<Kernel> kernels;
};

Plan make_plan(const Program& program, const Policy& policy);

}  // namespace kgen::tensor
