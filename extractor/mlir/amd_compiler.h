// Takes a kernel's MLIR through ROCDL to AMD GPU assembly, with ROCm's math library linked in.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kgen {

class AmdCompiler {
 public:
  // Throws UsageError for an unknown architecture, and Error, saying how to get it, if MLIR or the library is missing.
  AmdCompiler(std::string arch, int opt_level);

  // Safe to call from many threads at once. Throws Refusal.
  std::string compile(std::string_view mlir) const;

 private:
  std::string arch_;
  int opt_level_;
  std::string math_library_;  // Bitcode.
  std::string support_code_;  // LLVM IR.
};

std::vector<std::string> amd_architectures();

// Throws UsageError, listing the choices, unless it is one of those.
void check_amd_arch(const std::string& arch);

// The path of ROCm's ocml.bc. Throws Error, saying how to get it.
std::string find_rocm_math_library();

}  // namespace kgen
