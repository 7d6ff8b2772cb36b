// What goes into a kernel and what comes out.
#pragma once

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

  bool operator==(const Argument&) const = default;
};

struct Launch {
  std::vector<int> dim;
  std::vector<Argument> inputs;

  bool operator==(const Launch&) const = default;
};

struct Example {
  Launch launch;
  std::vector<Argument> outputs;  // The arrays that changed.

  bool operator==(const Example&) const = default;
};

}  // namespace kgen
