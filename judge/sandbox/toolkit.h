// A worker's Clang for one Warp and device, and the code of Warp's common functions. Each trial's process has a copy.
#pragma once

#include <memory>

#include "extractor/compile/session.h"
#include "extractor/run/executor.h"
#include "judge/sandbox/trial_code.h"

namespace kgen::eval {

class Toolkit {
 public:
  // Throws Error if Warp's headers are missing.
  Toolkit(const Toolset& toolset, run::Executor& executor);

  // For the worker, between trials. One that is kept busy gets more of Warp's functions ready.
  void count_trial();

  // For a trial's process, which calls it once and frees nothing. Throws Rejected.
  llvm::Module& compile(const TrialCode& code);
  // Whether what the executor holds of Warp's functions is what that module has.
  bool suits_library() const { return !used_clean_; }

 private:
  static std::optional<Rejection> compile_in(compile::Session& session, const CompileRequest& request,
                                             std::unique_ptr<llvm::Module>& module);
  CompileRequest request_for(const std::string& kernel_name, const KernelText& text) const;
  void warm_up();

  run::Executor& executor_;
  compile::ClangSetup setup_;
  compile::Session warm_{setup_, true, ""};
  compile::Session clean_{setup_, true, ""};
  bool used_clean_ = false;
  std::size_t trials_ = 0;
  std::size_t warm_ups_ = 0;
};

}  // namespace kgen::eval
