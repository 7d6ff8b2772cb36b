// scalar_param: every coefficient and threshold is passed by value.
#include "generators/categories/category.h"

namespace kgen::gen {

const Category kScalarParamCategory = {
    .name = "scalar_param",
    .subject = trait::kScalarParameter,
    .excludes = trait::kConstant,
    .adjust = [](Policy& policy, RandomStream&) { policy.literal_rate = 0; },
    .compose = [](Composer& composer) { return compose_around(composer, trait::kScalarParameter, 0.7); },
};

}  // namespace kgen::gen
