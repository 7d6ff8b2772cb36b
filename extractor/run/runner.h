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

struct RunOutcome {
  std::optional<Rejection> rejection;
  std::vector<Example> examples;
};

// Safe to call from many threads at once: each call borrows a worker.
class Runner {
 public:
  Runner();
  ~Runner();

  // Picks two examples that take different branches, or rejects a kernel that is not worth keeping.
  RunOutcome make_examples(std::string_view llvm_ir, const KernelSignature& signature,
                           const std::function<Launch(RandomStream&)>& draw_launch, RandomStream random);

  // Runs stored examples again, and says how the first one differs, if any does.
  std::optional<Rejection> check_examples(std::string_view llvm_ir, const KernelSignature& signature,
                                          const std::vector<Example>& examples);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace kgen
