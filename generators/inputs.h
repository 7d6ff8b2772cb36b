// Small inputs for a kernel's examples.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "generators/builder/program.h"
#include "generators/text/names.h"
#include "language/launch.h"

namespace kgen::gen {

struct InputPlan {
  std::string name;
  Type type;               // Of an element.
  std::vector<int> shape;  // Empty for a value.
  Fill fill = Fill::Spread;
  double low = 0;
  double high = 0;
  bool holds_positions = false;  // One for each thread.
};

// The shapes are fixed, because the kernel was checked against them. Only the values are drawn.
struct LaunchPlan {
  std::vector<int> dim;
  bool has_groups = false;  // In its meshes and hierarchies.
  std::vector<InputPlan> inputs;

  Launch operator()(RandomStream& random) const;
};

// Whether each array is small enough to stand in an example.
bool has_small_inputs(const Program& program);

LaunchPlan plan_launch(const Program& program, const Names& names, std::span<const VariableId> parameters);

}  // namespace kgen::gen
