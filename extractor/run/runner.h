// Runs kernels in long-lived worker processes, so that a bad one costs only itself.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "language/launch.h"
#include "support/error.h"
#include "support/random.h"

namespace kgen {

struct Translation;

struct RunOutcome {
  std::optional<Rejection> rejection;
  std::vector<Example> examples;
};

// For one kernel, compiling included. These are a last resort: an endless loop is caught by counting its steps.
struct RunLimits {
  double cpu_seconds = 30;
  int memory_mb = 1024;
};

// Safe to call from many threads at once: each call borrows a worker. main() must call serve_if_worker().
// The reasons of its rejections are in rejected.h. It throws Error only if workers cannot start or keep being killed.
class Runner {
 public:
  explicit Runner(RunLimits limits = {});
  ~Runner();

  // Picks two examples that take different branches, or rejects a kernel that is not worth keeping.
  RunOutcome make_examples(std::string_view llvm_ir, const KernelSignature& signature,
                           const std::function<Launch(RandomStream&)>& draw_launch, RandomStream random);

  // Picks examples among launches that Warp has run, smallest first. With none, the rejection says why.
  RunOutcome pick_observed(std::string_view llvm_ir, const KernelSignature& signature, std::vector<Example> observed);

  // Runs stored examples again, and says how the first one differs, if any does.
  std::optional<Rejection> check_examples(std::string_view llvm_ir, const KernelSignature& signature,
                                          const std::vector<Example>& examples);

  // The same for a kernel's NVIDIA IR, whose blocks run on the CPU, in several orders of their threads.
  std::optional<Rejection> check_gpu_examples(std::string_view nvvm_ir, const Translation& cuda,
                                              const std::vector<Example>& examples);

  // Launches the adjoint kernel after each example, on the seeds in its `gradients`. For each it gives an example of
  // the adjoint kernel with `gradients`, or an empty one where finite differences do not confirm them. The rejection is
  // that of the first such one. After a crash there are no examples.
  RunOutcome find_gradients(std::string_view llvm_ir, std::string_view adjoint_ir, const KernelSignature& signature,
                            const std::vector<Example>& examples);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace kgen
