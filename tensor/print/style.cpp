#include "tensor/print/style.h"

namespace kgen::tensor {

// The items of a braced list are evaluated in order.
Style fused_style(RandomStream& random) {
  const bool uses_cub = random.chance(0.06);
  return {
      .policy = {.row_team = uses_cub || random.chance(0.3) ? Team::Block : Team::Warp},
      .threads = random.pick({128, 256}),
      .outputs_per_side = random.pick({1, 2, 2, 2, 4}),
      .grid = random.pick({Grid::Exact, Grid::Exact, Grid::FourEach, Grid::FillsDevice}),
      .collective = uses_cub              ? Collective::Cub
                    : random.chance(0.25) ? Collective::SharedMemory
                                          : Collective::Shuffles,
      .online_softmax = random.chance(0.6),
      .vectors = random.chance(0.7),
      .indent = random.pick({2, 4}),
      .shouts_constants = random.chance(0.5),
      .c_casts = random.chance(0.4),
      .restricts = random.chance(0.6),
      .has_ceil_div = random.chance(0.4),
      .returns_early = random.chance(0.6),
      .shuffles_down = random.chance(0.3),
      .has_comments = random.chance(0.8),
      .synchronizes = random.chance(0.7),
  };
}

Style unfused_style(const Style& fused) {
  return {.indent = fused.indent,
          .shouts_constants = fused.shouts_constants,
          .c_casts = fused.c_casts,
          .has_ceil_div = fused.has_ceil_div,
          .returns_early = fused.returns_early,
          .has_comments = false,
          .synchronizes = fused.synchronizes};
}

}  // namespace kgen::tensor
