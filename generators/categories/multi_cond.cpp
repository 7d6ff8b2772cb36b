// multi_cond: chains of if, elif and else.
#include "generators/categories/category.h"

namespace kgen::gen {

const Category kMultiCondCategory = {
    .name = "multi_cond",
    .subject = trait::kElif,
    .needs = trait::kIf,
    .compose = [](Composer& composer) { return compose_around(composer, trait::kElif, 0.15); },
};

}  // namespace kgen::gen
