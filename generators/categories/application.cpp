// application: a job of any subject, whatever constructs it takes.
#include "generators/categories/category.h"

namespace kgen::gen {

const Category kApplicationCategory = {
    .name = "application",
    .compose = [](Composer& composer) { return compose_around(composer, 0, 0); },
    .share = 4.4,
    .planned_share = 1,
};

}  // namespace kgen::gen
