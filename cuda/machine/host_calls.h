// What host code calls: the few operations on which runtime_api.cuh builds CUDA's runtime.
#pragma once

#include <span>
#include <vector>

#include "cuda/machine/device.h"
#include "extractor/run/jit.h"

namespace kgen::cuda {

std::vector<run::RuntimeSymbol> host_calls();

// Calls the constructors of globals and then the entry, and ends the run.
[[noreturn]] void run_host_code(Device& device, std::span<const EntryValue> values);

}  // namespace kgen::cuda
