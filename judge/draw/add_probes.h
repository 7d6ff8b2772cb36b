// Rewrites the reference's IR so that the probe can watch its comparisons and indices, and disturb its arithmetic.
#pragma once

namespace llvm {
class Module;
}

namespace kgen::eval {

// Takes unoptimised IR. Undisturbed and within bounds, the result computes exactly the same.
void add_probes(llvm::Module& module);

}  // namespace kgen::eval
