// Runs Clang's optimisation pipeline on one kernel at a time.
//
// A kernel calls dozens of small functions from Warp's headers, and LLVM simplifies each before it inlines it. The
// result does not depend on the caller, so it is worked out once and handed to the inliner of every later kernel.
#pragma once

#include <memory>

#include "extractor/compile/module_copy.h"

namespace llvm {
class TargetMachine;
}  // namespace llvm

namespace kgen::compile {

class Optimizer {
 public:
  Optimizer(llvm::TargetMachine& machine, int opt_level);
  ~Optimizer();

  // An optimised module with `forward` as its one entry point, under the name given. Uses up the kernel's own
  // functions.
  std::unique_ptr<llvm::Module> optimize_kernel(llvm::Function& forward, const std::string& name, IsOwn is_own);

  // Inlines the libdevice functions that were added to an optimised module, and tidies up after them.
  void inline_libdevice(llvm::Module& module);

  // CPU time spent in LLVM's passes since the last call.
  double take_seconds();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace kgen::compile
