// Rewrites the reference's IR so that the probe can watch its comparisons and indices, and disturb its arithmetic.
#pragma once

#include <string>

namespace kgen::eval {

// Takes unoptimised IR. Undisturbed and within bounds, the result computes exactly the same.
std::string with_probes(const std::string& llvm_ir);

}  // namespace kgen::eval
