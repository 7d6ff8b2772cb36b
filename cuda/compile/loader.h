// LLVM's passes, its code generator and its linker, for one program in this process.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "extractor/run/jit.h"

namespace llvm {
class Module;
}

namespace kgen::cuda {

class Loader {
 public:
  Loader();
  ~Loader();

  void adopt(llvm::Module& module) const;  // Makes it one for this machine.
  void run_passes(llvm::Module& module, const char* pipeline) const;

  // Returns where to look up its symbols. It may also call the C and C++ libraries. Throws Rejected.
  int add(llvm::Module& module, const std::vector<run::RuntimeSymbol>& runtime, bool optimize);
  void* address_of(int module, const std::string& symbol);

  // Null, and an empty path, if the C and C++ libraries lack it.
  void* library_symbol(const std::string& name) const;
  std::string_view library_of(const std::string& name) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace kgen::cuda
