// MLIR 22 in this process, loaded on first use. Safe to call from many threads at once.
#pragma once

#include <string>
#include <string_view>

#include "language/launch.h"

namespace kgen {

// Loads MLIR and says where from. Throws Error, saying how to get it, if kgen was built without it or it is gone.
std::string load_mlir();

// These throw Refusal, with MLIR's diagnostics, for text that does not verify or lower.
void verify_mlir(std::string_view mlir);
std::string mlir_to_rocdl_ir(std::string_view mlir, std::string_view arch);

// LLVM IR with Warp's forward function for the CPU, which runs one thread of the kernel. For Runner::check_examples().
std::string mlir_to_cpu_ir(std::string_view mlir, const KernelSignature& signature);

namespace mlir {

// Runs the passes on the text, after those that every target needs, and translates the result to LLVM IR.
std::string lower(std::string_view text, std::string_view anchor, std::string_view passes);

}  // namespace mlir
}  // namespace kgen
