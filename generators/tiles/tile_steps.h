// The steps of a cooperative kernel. Each takes the current tile to the next.
#pragma once

#include "generators/composer/composer.h"

namespace kgen::gen {

// Loads a tile, works on it elementwise and at least once across the block, and stores what comes of it. No step reads
// a thread's place in its block, so the kernel means the same for every block size.
bool compose_tiles(Composer& composer);

}  // namespace kgen::gen
