// A program's kernels as a GPU would get them, without any of the runner's checks.
#pragma once

#include "cuda/compile/frontend.h"

namespace kgen::cuda {

// For Source::emitted_for. Throws Rejected.
DeviceCode emit_device_code(const Source& source, const Toolkit& toolkit, const Precompiled& headers);

}  // namespace kgen::cuda
