// Loops, unrolled or dynamic, and their jumps.
#pragma once

#include "extractor/lower/context.h"

namespace kgen::lower {

void lower_for(Context& context, const Node& node);
void lower_while(Context& context, const Node& node);
void lower_jump(Context& context, const Node& node);

}  // namespace kgen::lower
