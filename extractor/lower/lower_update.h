// Augmented assignment, such as `+=`.
#pragma once

#include "extractor/lower/context.h"

namespace kgen::lower {

void lower_update(Context& context, const Node& node);

}  // namespace kgen::lower
