// Makes one kernel of a project stand alone, by putting all that it needs above it.
#pragma once

#include "extractor/project/kernels.h"
#include "extractor/project/resolver.h"
#include "extractor/project/source_writer.h"

namespace kgen::project {

// Holds only what the kernel reads. Whether it is a valid kernel is for lowering to say. Throws ProjectRefusal.
GatheredSource gather_kernel(Resolver& resolver, const FoundKernel& kernel);

// The truth of an expression in that scope, if it depends only on constants.
std::optional<bool> evaluate_condition(Resolver& resolver, Scope& scope, const Node& condition);

}  // namespace kgen::project
