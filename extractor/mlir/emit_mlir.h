// Prints the typed IR as MLIR. docs/mlir-and-amd.md describes the result.
#pragma once

#include <string>

#include "extractor/translate.h"

namespace kgen {

// A gpu.module with one kernel. Throws Refusal, with a reason from refusals.h, for what it cannot express.
std::string emit_mlir(const Translation& translation);

}  // namespace kgen
