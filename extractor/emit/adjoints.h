// Which calls and helpers Warp differentiates.
#pragma once

#include <vector>

#include "extractor/lower/ir.h"
#include "language/adjoint_facts.h"

namespace kgen::emit {

AdjointFacts facts_of(const ir::Call& call, const Dialect& dialect);

// The kernel, and each helper that it reaches without going through a custom gradient or replay.
std::vector<const ir::Function*> reached_functions(const ir::Module& module);

// The helpers whose adjoints wp.grad() runs, so that even forward code has them.
std::vector<const ir::Function*> reached_by_gradients(const ir::Module& module);

// Names a construct whose gradient Warp is known to get wrong, as metadata.backward does. Or empty.
std::string_view known_flaw(const ir::Module& module);

inline bool has_generated_adjoint(const ir::Function& function) {
  return !function.snippets && function.custom_gradient == nullptr;
}

}  // namespace kgen::emit
