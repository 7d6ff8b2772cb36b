// What NVIDIA's hardware and libdevice give a kernel, as functions of this process.
#pragma once

#include <vector>

#include "extractor/run/jit.h"
#include "extractor/run/simt/block.h"

namespace kgen::run::simt {

// Intrinsics and inline PTX, under the names that retarget.h gives them. They act on the block last put to use.
std::vector<RuntimeSymbol> instructions();
void use_block(Block& block);

enum class Shuffle : std::uint8_t { Up, Down, Butterfly, Index };

struct Shuffled {
  std::uint32_t value;
  bool in_range;
};

// `control` packs the last lane that may be read, and which bits of a lane's number name its segment.
Shuffled shuffle(Shuffle mode, std::uint32_t lanes, std::uint32_t value, std::uint32_t operand, std::uint32_t control);

// The lanes that brought `wanted`.
std::uint32_t lanes_with(const Exchange& exchange, std::uint32_t wanted);

// The C library stands in for libdevice, so results may differ from a GPU's in their last bits.
std::vector<RuntimeSymbol> libdevice();

}  // namespace kgen::run::simt
