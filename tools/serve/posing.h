// The request `problem`, which kgen.Problem makes.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "judge/sandbox/sandbox.h"

namespace kgen::serve {

// Runs the reference, unless the cases have their results, and gives the parts of a row. Throws UsageError for a
// reference that fails or inputs that do not suit it, and Refusal for a kernel that cannot be read.
std::string pose_problem(const nlohmann::json& request, eval::Sandbox& sandbox);

}  // namespace kgen::serve
