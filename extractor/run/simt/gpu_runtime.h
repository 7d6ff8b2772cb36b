// What NVIDIA's hardware and libdevice give a kernel, as functions of this process.
#pragma once

#include <vector>

#include "extractor/run/jit.h"
#include "extractor/run/simt/block.h"

namespace kgen::run::simt {

// Intrinsics and inline PTX, under the names that retarget.h gives them. They act on `block`, of which a process has
// one.
std::vector<RuntimeSymbol> instructions(Block& block);

// The C library stands in for libdevice, so results may differ from a GPU's in their last bits.
std::vector<RuntimeSymbol> libdevice();

}  // namespace kgen::run::simt
