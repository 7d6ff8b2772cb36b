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
  bool check_cuda = false;  // Check the CUDA text even if no NVIDIA output is asked for.
  // Warp's CUDA passes unset variables around in threads that do not need them, such as the result of a tile's sum in
  // all but the first. NVRTC lets it. Clang concludes that there are no such threads, and drops their guards.
  bool zero_unset_locals = true;
  bool marks_library = false;        // Put kLibraryMark on Warp's own functions in the CPU IR. Only for level 0.
  bool untrusted = false;            // The text is not Warp's own, so start from a clean Clang for each request.
  bool cuda_only = false;            // Leave the CPU text alone, and make no CPU output.
  const Dialect* dialect = nullptr;  // Whose headers. It must be set: a Compiler takes the text of one version.
};

struct CompileRequest {
  std::string kernel_name;
  KernelText cpu;
  KernelText cuda;  // Needed for the NVIDIA outputs and check_cuda only.
  // Where the CPU kernel is a template, the entry point runs its general instantiation, which suits every launch.
  // Given packed_arrays(), it runs the other one whenever Warp would.
  std::vector<std::string> packed_arrays;
};

// The parameters whose strides Warp's entry point tests. None if it always runs the general instantiation.
std::vector<std::string> packed_arrays(const Translation& translation);

// Each output is the same whichever kernels were compiled beside it. Its one entry point has C linkage and is called
// NAME_cpu_kernel_forward or NAME_cuda_kernel_forward. A rejected kernel has no outputs, and one of these reasons:
// compile_error, missing_forward, undefined_symbol, backend_error, nvrtc_error.
struct Compiled {
  std::optional<Rejection> rejection;
  std::string llvm_ir;
  std::string assembly;
  std::string object;
  std::string nvvm_ir;
  std::string ptx;
  std::string lto_ir;  // Raw bytes.
};

// CPU seconds, over all threads.
struct CompileTimes {
  double total = 0;      // Inside compile().
  double frontend = 0;   // Of that: Clang parsing the text and generating IR.
  double optimizer = 0;  // Of that: LLVM's optimisation passes.
  int clang_starts = 0;  // One for each thread and target, and again after a rejection or when it has grown large.
};

class Compiler {
 public:
  // Throws Error if something that the options need is missing, saying how to get it, and UsageError for an unknown
  // level or architecture. Only the constructor touches files: afterwards Clang sees Warp's headers alone, in memory.
  explicit Compiler(const CompileOptions& options);
  ~Compiler();

  // One result per request, in order. Safe to call from many threads at once. Clang stays warm between calls, so
  // their size does not matter.
  std::vector<Compiled> compile(std::span<const CompileRequest> requests) const;

  CompileTimes times() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// The release of LLVM and Clang that makes the IR, such as "22.1.8".
std::string llvm_version();

// Throws UsageError, listing the choices, unless this is an NVIDIA architecture that kgen can compile for.
void check_nvidia_arch(const std::string& arch);

}  // namespace kgen
