// The choices that leave a program's results as they are.
#pragma once

#include "support/random.h"
#include "tensor/fuse/plan.h"

namespace kgen::tensor {

// How a kernel with a thread for each element is launched.
enum class Grid : std::uint8_t { Exact, FourEach, FillsDevice };
// How a block combines its threads' values.
enum class Collective : std::uint8_t { Shuffles, SharedMemory, Cub };

struct Style {
  Policy policy = {.fuses = false};
  int threads = 256;
  int outputs_per_side = 1;  // Of a thread's part of a tile.
  Grid grid = Grid::Exact;
  Collective collective = Collective::Shuffles;
  bool online_softmax = false;
  bool vectors = false;

  int indent = 2;
  bool shouts_constants = false;  // BLOCK_SIZE, not kBlockSize.
  bool c_casts = false;
  bool restricts = false;
  bool has_ceil_div = false;
  bool returns_early = true;
  bool shuffles_down = false;
  bool has_comments = true;
  bool synchronizes = true;
};

Style fused_style(RandomStream& random);
Style unfused_style(const Style& fused);  // Spelled alike, and otherwise plain.

}  // namespace kgen::tensor
