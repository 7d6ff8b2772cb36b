// What text is compiled for, and the flags and fixed header that go with it. All that is particular to how one
// release of Warp builds its kernels is in target.cpp.
#pragma once

#include <string>
#include <vector>

#include "extractor/translate.h"

namespace kgen::compile {

struct Target {
  Device device = Device::Cpu;
  int opt_level = 2;
  std::string triple;
  std::string processor;
  std::string features;
  bool zero_unset_locals = true;  // See CompileOptions.
};

// Both throw UsageError for an unknown level or architecture.
Target cpu_target(int opt_level);
Target nvidia_target(int opt_level, const std::string& arch);

std::vector<std::string> nvidia_architecture_names();

// Options for `clang -cc1`, without files or folders.
std::vector<std::string> clang_flags(const Target& target);

// Options for NVRTC to make LTO-IR.
std::vector<std::string> nvrtc_flags(const Target& target);

// What stands before a kernel's text: for Warp's own compilers, and for Clang, which needs more on CUDA.
std::string fixed_header(Device device);
std::string clang_prelude(Device device);

std::string forward_name(const std::string& kernel_name, Device device);

}  // namespace kgen::compile
