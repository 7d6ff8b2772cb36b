// One kernel or helper, from its parameters to what it returns.
#pragma once

#include "extractor/lower/context.h"

namespace kgen::lower {

std::unique_ptr<ir::Function> lower_function(ModuleContext& module, Definition& definition);

// After the kernel: the custom gradients and replays of its helpers, and what those call.
void lower_callbacks(ModuleContext& module);

// Lowers it once, and adds it to the module.
ir::Function& lower_helper(ModuleContext& module, Definition& definition);

}  // namespace kgen::lower
