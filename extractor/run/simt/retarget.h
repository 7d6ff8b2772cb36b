// Turns IR for NVIDIA's GPUs into IR for one thread on the CPU. Nothing is optimised, so what runs is what was stored.
#pragma once

#include <string>
#include <string_view>

#include "extractor/run/layout.h"

namespace llvm {
class CallInst;
class Module;
}  // namespace llvm

namespace kgen::run::simt {

inline constexpr unsigned kSharedAddressSpace = 3;

// The runtime provides the block's dynamic shared memory under this name.
inline constexpr const char* kDynamicSharedMemory = "kgen.shared";

// The functions that are called in the place of an intrinsic, and of inline PTX.
std::string intrinsic_symbol(std::string_view name);
std::string ptx_symbol(std::string_view text);

// Whether a GPU would provide what the symbol stands for.
bool is_gpu_symbol(std::string_view symbol);

// Has the call go to a function of the runtime.
void call_instead(llvm::CallInst& call, const std::string& symbol);

// Adds a CPU forward function, which calls the GPU kernel on the argument block. Throws Rejected.
void retarget(llvm::Module& module, const ArgumentLayout& layout);

}  // namespace kgen::run::simt
