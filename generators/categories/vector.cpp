// vector: geometry on vec2, vec3 and vec4.
#include "generators/categories/category.h"

namespace kgen::gen {

const Category kVectorCategory = {
    .name = "vector",
    .subject = trait::kVector,
    .needs = trait::kVecOrMat,
    .compose = [](Composer& composer) { return compose_around(composer, trait::kVector, 0.8); },
};

}  // namespace kgen::gen
