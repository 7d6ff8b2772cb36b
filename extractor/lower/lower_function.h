// One kernel or helper, from its parameters to what it returns.
#pragma once

#include "extractor/lower/context.h"

namespace kgen::lower {

std::unique_ptr<ir::Function> lower_function(ModuleContext& module, Definition& definition);

}  // namespace kgen::lower
