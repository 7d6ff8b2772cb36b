// Plain and augmented assignment, to names, elements, components and fields.
#pragma once

#include "extractor/lower/context.h"

namespace kgen::lower {

void lower_assignment(Context& context, const Node& node);
void lower_augmented_assignment(Context& context, const Node& node);

}  // namespace kgen::lower
