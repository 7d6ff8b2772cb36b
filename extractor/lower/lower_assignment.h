// Plain assignment, to names, elements, components and fields.
#pragma once

#include "extractor/lower/context.h"

namespace kgen::lower {

void lower_assignment(Context& context, const Node& node);

// Gives a name a new value, or writes through it if it is a `wp.ref`. Refuses a value of another type than the name
// has.
void bind_name(Context& context, std::string_view name, Variable* value);

}  // namespace kgen::lower
