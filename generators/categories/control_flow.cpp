// control_flow: if and else.
#include "generators/categories/category.h"

namespace kgen::gen {

const Category kControlFlowCategory = {
    .name = "control_flow",
    .subject = trait::kElse,
    .needs = trait::kIf,
    .excludes = trait::kElif,
    .compose = [](Composer& composer) { return compose_around(composer, trait::kElse, 0.3); },
};

}  // namespace kgen::gen
