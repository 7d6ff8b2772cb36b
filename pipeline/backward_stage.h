// Compiles and runs a kernel's backward code. What goes wrong here costs a record its gradients, and nothing else.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "extractor/compile/compiler.h"
#include "extractor/run/runner.h"
#include "pipeline/kernel.h"
#include "schemas/settings.h"

namespace kgen {

// For metadata.backward, before anything is compiled.
std::string untested_backward(const BackwardText& text);

class BackwardStage {
 public:
  // With `for_running` it makes IR. Otherwise it only checks the text.
  BackwardStage(const Settings& settings, bool for_running);

  void compile(Kernel& kernel) const;

 private:
  Compiler cpu_;
  std::optional<Compiler> gpu_;
};

// Gives the record's examples the gradients that pass every check, and sets metadata.backward.
void add_gradients(Runner& runner, Kernel& kernel);

// Says why one of the examples' stored gradients is not what the kernel, with its compiled backward code, gives.
std::optional<Rejection> check_gradients(Runner& runner, const Kernel& kernel, std::vector<Example> examples);

}  // namespace kgen
