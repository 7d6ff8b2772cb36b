// Parts Warp's library functions from a kernel's module, so that a worker compiles each of them only once.
#pragma once

#include <llvm/ADT/StringSet.h>

#include <memory>

namespace llvm {
class Module;
}

namespace kgen::run {

// Leaves only declarations of the marked functions that need nothing else from the module. Returns a module that
// defines those which `compiled` lacks, or null if it has them all, and adds their names to it.
std::unique_ptr<llvm::Module> split_off_library(llvm::Module& module, llvm::StringSet<>& compiled);

}  // namespace kgen::run
