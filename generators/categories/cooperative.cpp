// cooperative: block-wide loads, stores, reductions, scans and sorts through Warp's tile API.
#include "generators/categories/category.h"
#include "generators/tiles/tile_steps.h"

namespace kgen::gen {

const Category kCooperativeCategory = {
    .name = "cooperative",
    .excludes = trait::kStruct | trait::kQuatOrTransform | trait::kStatic,
    .adjust =
        [](Policy& policy, RandomStream& random) {
          policy.block_wide = true;
          policy.budget = std::min(policy.budget, 90);
          policy.allowed &= ~(trait::kIf | trait::kAndOr | trait::kEarlyReturn | trait::kBreakOrContinue);
          policy.tree_depth = 2;        // Or its formulas would soon repeat.
          policy.style.fold_rate /= 4;  // Its calls are long enough already.
          // Tile code leans on these far more than other code does.
          for (const Traits feature : {trait::kHelperCall, trait::kConstant, trait::kConstant, trait::kAtomic}) {
            if (random.chance(feature == trait::kAtomic ? 0.25 : 0.6)) policy.allowed |= feature & ~policy.ruled_out;
          }
        },
    .compose = compose_tiles,
    .block_wide = true,
    .share = 1.1,
    .planned_share = 0.5,
};

}  // namespace kgen::gen
