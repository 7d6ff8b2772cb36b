// Compares gradients with the slopes that the forward kernel shows when its inputs move.
#pragma once

#include <optional>

#include "extractor/run/executor.h"
#include "support/error.h"

namespace kgen::run {

// The gradients must be those of the sum of each seed times its array after the launch, for every float in every array.
// Says where one is not (wrong_gradient), or where no slope can be measured (not_smooth).
std::optional<Rejection> compare_with_finite_differences(Executor& executor, const Launch& launch,
                                                         const Gradients& gradients);

}  // namespace kgen::run
