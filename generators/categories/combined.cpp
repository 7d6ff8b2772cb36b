// combined: a branch and a math function in one kernel, with vectors and loops too if the policy has them on.
#include "generators/categories/category.h"

namespace kgen::gen {

const Category kCombinedCategory = {
    .name = "combined",
    .subject = trait::kMath | trait::kIf,
    .needs = trait::kIf,
    .adjust = [](Policy& policy, RandomStream&) { policy.budget += policy.budget / 2; },
    .compose =
        [](Composer& composer) {
          using namespace trait;
          for (const Traits subject : {kVector, kFor, kMath, kIf}) {
            if (composer.policy.allows(subject == kVector ? kVecOrMat : subject) && !composer.has_used(subject)) {
              composer.add_step(subject);
            }
          }
          composer.fill(0, 0);
          composer.store_results();
          return composer.has_used(kMath | kIf);
        },
};

}  // namespace kgen::gen
