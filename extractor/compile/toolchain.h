// What `kgen toolchain` reports about the parts that the compiler draws on.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace kgen {

struct Component {
  std::string name;
  bool found = false;
  std::string detail;  // Its version and place, or what is wrong and how to mend it.
};

// `describe` returns the detail of a component that is there, and throws Error for one that is not.
Component probe_component(std::string name, const std::function<std::string()>& describe);

// LLVM, Warp (the default version), each other version of Warp, libdevice, NVRTC, ptxas and cache.
std::vector<Component> compiler_components();

// NVIDIA's assembler, on PATH or in a CUDA toolkit.
std::optional<std::string> find_ptxas();

std::vector<std::string> nvidia_architectures();

}  // namespace kgen
