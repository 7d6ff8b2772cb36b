// matrix: linear algebra on mat22, mat33 and mat44.
#include "generators/categories/category.h"

namespace kgen::gen {

const Category kMatrixCategory = {
    .name = "matrix",
    .subject = trait::kMatrix,
    .needs = trait::kVecOrMat,
    .adjust =
        [](Policy& policy, RandomStream& random) {
          if (!policy.allows(trait::kQuatOrTransform)) policy.width = random.pick({2, 3, 3, 4});
        },
    .compose = [](Composer& composer) { return compose_around(composer, trait::kMatrix, 0.6); },
};

}  // namespace kgen::gen
