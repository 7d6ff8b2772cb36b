// arithmetic: + - * / and nothing else, beyond a guard.
#include "generators/categories/category.h"

namespace kgen::gen {

const Category kArithmeticCategory = {
    .name = "arithmetic",
    .subject = trait::kTree,
    .excludes = trait::kBuiltinCall | trait::kMath | trait::kFor | trait::kWhile | trait::kElse | trait::kElif |
                trait::kAtomic | trait::kBitOps | trait::kRandom | trait::kQuatOrTransform | trait::kMatrix,
    .adjust = [](Policy& policy, RandomStream&) { policy.budget = std::min(policy.budget, 20 + policy.budget / 2); },
    .compose = [](Composer& composer) { return compose_around(composer, trait::kTree, 0.3); },
};

}  // namespace kgen::gen
