// Plain assignment, to names, elements, components and fields.
#pragma once

#include "extractor/lower/context.h"

namespace kgen::lower {

void lower_assignment(Context& context, const Node& node);

// Refuses a value of another type than the name has.
void check_rebinding(Context& context, std::string_view name, const Variable& value);

}  // namespace kgen::lower
