// atomic: scatters and reductions.
#include "generators/categories/category.h"

namespace kgen::gen {

const Category kAtomicCategory = {
    .name = "atomic",
    .subject = trait::kAtomic,
    .needs = trait::kAtomic,
    .adjust = [](Policy& policy, RandomStream&) { policy.budget -= policy.budget / 5; },  // Leaves room for the end.
    .compose =
        [](Composer& composer) {
          if (!composer.add_step()) return false;
          composer.fill(0, 0);
          composer.store_results(trait::kAtomic);
          return composer.has_used(trait::kAtomic);
        },
};

}  // namespace kgen::gen
