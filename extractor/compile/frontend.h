// One long-lived Clang that takes kernels one after another.
//
// Most of the cost of a lone kernel is reading and instantiating Warp's templates, so those stay. The kernel's own
// declarations are withdrawn when the next one comes, so that each is compiled as written, at global scope, and
// neighbours may share names.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "extractor/compile/clang_setup.h"
#include "extractor/compile/compiler.h"
#include "support/error.h"

namespace llvm {
class Function;
class GlobalValue;
class LLVMContext;
}  // namespace llvm

namespace kgen::compile {

class Frontend {
 public:
  // Without a context it only checks the text.
  Frontend(const ClangSetup& setup, llvm::LLVMContext* context);
  ~Frontend();

  // Replaces the last kernel with this one. Only the first kernel's rejection is final: a later one may be rejected
  // just for being unusual, and should be given to a new Frontend.
  std::optional<Rejection> load(const CompileRequest& request);

  // The kernel's unoptimised forward function, in a module that also holds the helpers of all kernels so far.
  llvm::Function& forward() const;

  // Whether this is the kernel's own. If not, it is from Warp's headers and its name will always mean the same.
  bool owns(const llvm::GlobalValue& value) const;

  // False once Clang has grown large, or holds something that the next kernel could notice: an error, a macro, or a
  // declaration that cannot be withdrawn.
  bool reusable() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace kgen::compile
