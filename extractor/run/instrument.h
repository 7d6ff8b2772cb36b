// Prepares a kernel's module to be watched while it runs. What the kernel computes stays the same.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace llvm {
class Module;
}

namespace kgen::run {

struct Export {
  std::string symbol;
  std::size_t bytes = 0;
  bool shared = false;  // In a GPU's shared memory.
};

// The only symbols that the module still exports.
struct Instrumented {
  std::string forward;
  Export decisions;  // No symbol if there are none.
  std::vector<Export> globals;
  std::size_t local_bytes = 0;
};

// Throws Rejected if the module lacks the kernel's forward function.
Instrumented instrument(llvm::Module& module, std::string_view kernel_name, bool coverage);

}  // namespace kgen::run
