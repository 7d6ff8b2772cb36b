// Finds every kernel that a file defines, those that cannot be extracted included.
#pragma once

#include <optional>

#include "extractor/project/overloads.h"

namespace kgen::project {

struct FoundKernel {
  std::string name;  // Empty if it is not known.
  int line = 0;
  Placed definition{};
  std::optional<ProjectRefusal> refusal;  // In place of a definition.
  KernelOverload overload{};              // A generic kernel is found once for each that it has.
};

// In the order of the text.
std::vector<FoundKernel> find_kernels(Modules& modules, PythonModule& module);

}  // namespace kgen::project
