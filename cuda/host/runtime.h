// Host code runs in a process of its own, which has none of the device's memory, of the checks or of the verdict.
#pragma once

#include <vector>

#include "cuda/machine/executable.h"
#include "extractor/run/channel.h"
#include "extractor/run/jit.h"

namespace kgen::cuda::host {

// The few operations on which runtime_api.cuh builds CUDA's runtime, and the hooks of host code.
std::vector<run::RuntimeSymbol> runtime();

// Confines this process, takes the entry's values from the device, and calls the constructors of globals and the entry.
[[noreturn]] void run_code(const Executable& executable, const Limits& limits, const run::Channel& device, int output);

}  // namespace kgen::cuda::host
