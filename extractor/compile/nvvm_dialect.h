// NVIDIA's libNVVM is an older LLVM than kgen's: release 20 for sm_100 and later, and before that release 7, whose
// typed pointers today's LLVM cannot write.
#pragma once

#include <string>

#include "extractor/compile/target.h"

namespace llvm {
class Module;
}

namespace kgen::compile {

bool libnvvm_reads_ir_for(const Target& target);

// The module in terms that both LLVMs read. It means the same, but tells the optimiser less.
std::string print_for_libnvvm(const llvm::Module& module);

}  // namespace kgen::compile
