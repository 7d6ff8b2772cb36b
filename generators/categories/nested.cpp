// nested: loops within loops, some of which Warp unrolls.
#include "generators/categories/category.h"

namespace kgen::gen {

const Category kNestedCategory = {
    .name = "nested",
    .subject = trait::kNestedLoop,
    .needs = trait::kFor,
    .adjust = [](Policy& policy, RandomStream&) { policy.budget += policy.budget / 12 * 4; },
    .compose = [](Composer& composer) { return compose_around(composer, trait::kNestedLoop, 0.1); },
};

}  // namespace kgen::gen
