// The concrete forms that a file gives its generic kernels with wp.overload.
#pragma once

#include <unordered_map>
#include <utility>
#include <vector>

#include "extractor/project/modules.h"

namespace kgen::project {

// In `for T in (wp.float32, wp.float64):`, the name T and one of the values.
struct LoopValue {
  std::string_view variable;
  const Node* value;
  Scope* scope;  // Where the value is written.
};

struct KernelOverload {
  Scope* scope = nullptr;                                  // Where the types are written.
  std::vector<std::pair<const Node*, const Node*>> types;  // Each of the kernel's annotations, and what replaces it.
  std::vector<LoopValue> loop_values;                      // Those that the types name.
};

// By the definition of the kernel, in the order of the text.
std::unordered_map<const Node*, std::vector<KernelOverload>> find_overloads(Modules& modules, PythonModule& module);

}  // namespace kgen::project
