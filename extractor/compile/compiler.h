// Compiles Warp's text with Clang, in process, against Warp's headers.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "extractor/translate.h"
#include "support/error.h"

namespace kgen {

// With no output asked for, Clang only checks the text and that the forward function is there.
struct CompileOptions {
  int opt_level = 2;
  bool llvm_ir = false;
  bool assembly = false;
  bool object = false;
  bool nvvm_ir = false;
  bool ptx = false;
  bool lto_ir = false;
  std::string nvidia_arch = "sm_80";
};

struct CompileRequest {
  std::string kernel_name;
  KernelText cpu;
  KernelText cuda;  // Needed for the NVIDIA outputs only.
};

// Each output is the same whichever kernels were compiled beside it.
struct Compiled {
  std::optional<Rejection> rejection;
  std::string llvm_ir;
  std::string assembly;
  std::string object;
  std::string nvvm_ir;
  std::string ptx;
  std::string lto_ir;  // Raw bytes.
};

class Compiler {
 public:
  // Throws Error if something that the options need is missing, saying how to get it.
  explicit Compiler(const CompileOptions& options);
  ~Compiler();

  // One result per request, in order. Safe to call from many threads at once.
  std::vector<Compiled> compile(std::span<const CompileRequest> requests) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace kgen
