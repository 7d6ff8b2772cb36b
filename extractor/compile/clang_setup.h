// All that Clang needs before it sees a kernel: flags, Warp's headers and their precompiled form, held in memory.
#pragma once

#include <memory>
#include <string>

#include "extractor/compile/target.h"
#include "extractor/installed/warp_install.h"

namespace clang {
class CompilerInstance;
}

namespace kgen::compile {

class ClangSetup {
 public:
  // Precompiles the headers unless the cache has them.
  ClangSetup(Target target, WarpHeaders headers);

  const Target& target() const { return target_; }

  // A Clang whose main file is empty and follows the precompiled header. It sees no file of this machine, and
  // appends its diagnostics to `log`.
  std::unique_ptr<clang::CompilerInstance> make_instance(std::string& log) const;

 private:
  std::unique_ptr<clang::CompilerInstance> configure(const std::vector<std::string>& inputs, std::string& log) const;
  std::string precompile() const;

  Target target_;
  WarpHeaders headers_;
  std::string prelude_;
  std::string precompiled_;
};

}  // namespace kgen::compile
