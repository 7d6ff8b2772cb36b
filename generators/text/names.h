// Chooses a name for everything in a program.
#pragma once

#include <string>
#include <vector>

#include "generators/builder/program.h"
#include "generators/policy.h"

namespace kgen::gen {

struct Names {
  std::vector<std::string> variables;  // Empty for a local that polishing removed.
  std::vector<std::string> functions;
  std::vector<std::string> group_types;
  std::vector<std::string> groups;  // The parameters of those types.

  // How the kernel's caller knows a parameter: "dt" or "params.dt".
  std::string qualified(const Program& program, VariableId variable) const;
};

Names choose_names(const Program& program, const Policy& policy, RandomStream& random);

// The kernel's parameters in order. The fields of a struct are next to each other.
std::vector<VariableId> parameter_order(const Program& program, const Policy& policy, RandomStream& random);

}  // namespace kgen::gen
