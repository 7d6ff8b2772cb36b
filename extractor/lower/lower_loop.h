// Loops, unrolled or dynamic, and their jumps.
#pragma once

#include "extractor/lower/context.h"

namespace kgen::lower {

// A Break or Continue of the loop with this body, rather than of one inside it.
bool has_own_jump(syntax::Nodes body, Kind jump);

void lower_for(Context& context, const Node& node);
void lower_while(Context& context, const Node& node);
void lower_jump(Context& context, const Node& node);

}  // namespace kgen::lower
