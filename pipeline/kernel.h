#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "extractor/compile/compiler.h"
#include "extractor/translate.h"
#include "language/diagnostics.h"
#include "schemas/record.h"
#include "support/error.h"
#include "support/random.h"
#include "support/ranges.h"

namespace kgen {

// One kernel, or tensor program, on its way to a record.
struct Kernel {
  Record record;                       // Filled in stage by stage.
  std::optional<Rejection> rejection;  // Once set, later stages pass the kernel by.
  SourceLocation refused_at;           // Within python_source, if translating it failed.
  bool translated = false;             // So its name and structure are known.

  std::vector<Example> observed;  // For a real kernel: launches and their results in Warp, smallest first.
  std::string why_no_examples;    // If none of those became an example.

  // What Warp's stages hand on, whether or not it is emitted.
  std::function<Launch(RandomStream&)> draw_launch;
  Translation cpu;
  Translation cuda;
  std::string llvm_ir;
  std::string nvvm_ir;
  std::string object;
  std::string adjoint_llvm_ir;  // The backward function, as extractor/adjoint_kernel.h wraps it.
  std::string adjoint_nvvm_ir;
  std::optional<Rejection> no_gradients;  // Why its backward code gave none.
};

// Runs one stage for one kernel. A fault that is the kernel's, or a bug that it brings out, costs only that kernel.
// An Error is about the machine, and ends the job.
template <typename Stage>
void attempt(Kernel& kernel, Stage stage) {
  if (kernel.rejection) return;
  try {
    stage();
  } catch (const Refusal& refusal) {
    kernel.rejection = {std::string(refusal.reason()), refusal.what()};
    kernel.refused_at = refusal.location();
  } catch (const std::logic_error& bug) {
    kernel.rejection = {"internal_error", bug.what()};
  }
}

struct PipelineExtras {
  bool object = false;    // Fill Kernel::object.
  bool ir = false;        // Fill Kernel::llvm_ir, and Kernel::nvvm_ir for NVIDIA targets, as running them needs.
  bool any_size = false;  // Keep a record that is too large for a dataset.
};

// Makes kernel number `index`, in two steps, so that a duplicate can be dropped before the costly one.
// Both are safe to call from many threads, and what they give depends on the index alone.
class RecordSource {
 public:
  virtual ~RecordSource() = default;

  virtual Kernel draft(std::uint64_t index) const = 0;
  virtual std::vector<Kernel> draft_all(std::span<const std::uint64_t> indices) const {
    return transformed(indices, [this](std::uint64_t index) { return draft(index); });
  }
  virtual void finish(std::span<Kernel> kernels) const = 0;

  // How many kernels make a piece of work that is worth handing to a thread.
  virtual std::size_t chunk_size() const = 0;

  virtual CompileTimes compile_times() const { return {}; }
};

}  // namespace kgen
