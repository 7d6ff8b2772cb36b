// Turns a kernel's LLVM IR into code in this process, with LLVM ORC.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "extractor/run/gpu_kernel.h"
#include "extractor/run/layout.h"

namespace llvm {
class Module;
}

namespace kgen::run {

// A function of this process that kernels may call.
struct RuntimeSymbol {
  std::string name;
  void* address;
};

// Loaded code calls this function, which the runtime must provide, at the top of every loop.
inline constexpr const char* kStepFunction = "kgen.step";

struct LoadOptions {
  bool verify = true;     // Run LLVM's verifier first, which IR fresh from Clang does not need.
  bool coverage = false;  // Record decisions.
  bool watch_races = false;
  // Share the code of marked functions with other kernels. This trusts the marks, so it is for kgen's own IR only.
  bool keeps_library = false;
  bool extends_library = true;   // If not, the functions that it lacks stay with the kernel, which is quicker.
  std::optional<GpuKernel> gpu;  // Set if the IR is for NVIDIA's GPUs.
};

struct LoadedKernel {
  void (*forward)(void* bounds, std::size_t task_index, void* arguments) = nullptr;
  std::span<std::uint8_t> decisions;          // The code stores 0 or 1 here at each branch that it reaches.
  std::vector<std::span<std::byte>> globals;  // Its writable variables, such as the memory of shared tiles.
  std::vector<std::span<std::byte>> shared;   // Those of them that each block of a GPU has to itself.
  std::size_t local_bytes = 0;                // The size of all its stack variables together.
};

class Jit {
 public:
  explicit Jit(std::span<const RuntimeSymbol> runtime);
  ~Jit();

  // Replaces the kernel loaded before. Throws Rejected.
  LoadedKernel load(const std::string& llvm_ir, const ArgumentLayout& layout, LoadOptions options);
  LoadedKernel load(llvm::Module& module, const ArgumentLayout& layout, LoadOptions options);  // It is used up.

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace kgen::run
