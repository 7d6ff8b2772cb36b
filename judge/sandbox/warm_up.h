#pragma once

#include <string>
#include <vector>

namespace kgen::eval {

// Kernels in Python that between them call Warp's commonest functions, the most useful first. They are the same for
// every record, so a worker that has compiled them knows nothing of any reference.
const std::vector<std::string>& warm_up_kernels();

}  // namespace kgen::eval
