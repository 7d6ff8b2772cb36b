#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "cuda/runner.h"

namespace kgen::serve {

// Answers the request of kgen.run_cuda().
std::string run_cuda(cuda::Runner& runner, const nlohmann::json& request);

}  // namespace kgen::serve
