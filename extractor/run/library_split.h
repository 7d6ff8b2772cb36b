// Parts Warp's library functions from a kernel's module, so that a worker compiles each of them only once.
#pragma once

#include <llvm/ADT/StringSet.h>

#include <memory>

namespace llvm {
class Module;
}

namespace kgen::run {

// Leaves only declarations of the marked functions that need nothing else from the module. Returns a module that
// defines those which `compiled` lacks, or null if it has them all, and adds their names to it. Unless it
// `may_extend` that, those stay where they are. The `variant` says how the code is instrumented.
std::unique_ptr<llvm::Module> split_off_library(llvm::Module& module, llvm::StringRef variant,
                                                llvm::StringSet<>& compiled, bool may_extend);

}  // namespace kgen::run
