// What goes into a kernel and what comes out.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "language/types.h"

namespace kgen {

struct KernelSignature {
  std::string name;
  std::vector<NamedType> parameters;
  int launch_rank = 1;  // The N of launch_bounds_t<N> in the forward function.
};

// One argument, or one field of a struct argument under a dotted name.
struct Argument {
  std::string name;
  std::vector<int> shape;      // The array's own shape; empty for a value.
  std::vector<double> values;  // Flat, row-major scalar components, each exact in its own type.
  std::vector<int> strides;    // In elements, for a view. Empty for a dense array, as all stored ones are.

  bool operator==(const Argument&) const = default;
};

// docs/dataset.md lists the parts of each kind.
struct SpatialObject {
  enum class Kind : std::uint8_t { Mesh, Bvh, HashGrid, Volume };

  Kind kind = Kind::Mesh;
  std::vector<Argument> parts;

  bool operator==(const SpatialObject&) const = default;
};

struct Launch {
  std::vector<int> dim;
  std::vector<Argument> inputs;
  std::vector<SpatialObject> objects;  // Inputs refer to them as spatial_objects.h says.

  bool operator==(const Launch&) const = default;
};

// Launch forward, write the seeds into zeroed gradients, and launch backward on the arrays as they were left.
struct Gradients {
  std::vector<Argument> seeds;
  std::vector<Argument> expected;  // The gradients that changed.

  bool operator==(const Gradients&) const = default;
};

struct Example {
  Launch launch;
  std::vector<Argument> outputs;  // The arrays that changed.
  std::optional<Gradients> gradients;

  bool operator==(const Example&) const = default;
};

}  // namespace kgen
