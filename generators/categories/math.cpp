// math: sin, cos, exp, sqrt and their kin.
#include "generators/categories/category.h"

namespace kgen::gen {

const Category kMathCategory = {
    .name = "math",
    .subject = trait::kMath,
    .compose = [](Composer& composer) { return compose_around(composer, trait::kMath, 0.7); },
};

}  // namespace kgen::gen
