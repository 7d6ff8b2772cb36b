// What text is compiled for, and the flags and fixed header that go with it.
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
  const Dialect* dialect = nullptr;
  bool zero_unset_locals = true;  // See CompileOptions, for this and the next.
  bool marks_library = false;
};

// Both throw UsageError for an unknown level or architecture.
Target cpu_target(int opt_level, const Dialect& dialect);
Target nvidia_target(int opt_level, const std::string& arch, const Dialect& dialect);

std::vector<std::string> nvidia_architecture_names();

// Options for `clang -cc1`, without files or folders.
std::vector<std::string> clang_flags(const Target& target);

// Options for NVRTC to make LTO-IR.
std::vector<std::string> nvrtc_flags(const Target& target);

// What stands before a kernel's text: for Warp's own compilers, and for Clang, which needs more on CUDA.
std::string fixed_header(const Target& target);
std::string clang_prelude(const Target& target);

bool kernel_is_template(const Target& target);
std::string forward_name(const std::string& kernel_name, Device device);

}  // namespace kgen::compile
