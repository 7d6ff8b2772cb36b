// Makes one kernel of a project stand alone, by putting all that it needs above it.
#pragma once

#include "extractor/project/resolver.h"
#include "extractor/project/source_writer.h"

namespace kgen::project {

// True if one of its decorators is wp.kernel, however that was imported.
bool is_kernel(Resolver& resolver, const Decorated& candidate);

// Only collects text; whether the result is a valid kernel is for lowering to say. Throws ProjectRefusal.
GatheredSource gather_kernel(Resolver& resolver, const Decorated& kernel);

}  // namespace kgen::project
