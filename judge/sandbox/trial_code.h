// A trial's text, as its toolchain has read it.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "judge/sandbox/trial.h"

namespace kgen::eval {

inline constexpr const char* kWrongSignature = "wrong_signature";

struct TrialCode {
  explicit TrialCode(const Trial& trial) : layout(trial.layout), gpu(trial.gpu) {}

  std::optional<KernelText> cpp;  // For Clang. Without it, the code is the IR.
  std::string llvm_ir;
  run::ArgumentLayout layout;
  std::optional<run::GpuKernel> gpu;
  std::vector<std::string> packed_arrays;  // As in CompileRequest.
  bool variants_agree = false;             // So the general one can stand for that for packed arrays.
  bool needs_block = false;                // It must run as CUDA, in a trial of its own.
  std::optional<Rejection> misfit;         // Why it cannot run, even if it compiles.
  // Turns Clang's rejection into the answer's.
  std::function<Rejection(Rejection)> explain = std::identity();
};

// The same for two codes only if they run alike: they differ at most in comments, spacing and variables' names.
std::string fingerprint_of(const TrialCode& code);

}  // namespace kgen::eval
