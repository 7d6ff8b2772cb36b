#pragma once

#include "cuda/compile/frontend.h"
#include "cuda/machine/executable.h"

namespace kgen::cuda {

// The work that is the same for every program, to be done before a fork.
void prepare_to_build();

// A process builds one program, and keeps it until it ends. Throws Rejected.
const Executable& build(const Source& source, const Toolkit& toolkit, const Precompiled& headers);

}  // namespace kgen::cuda
