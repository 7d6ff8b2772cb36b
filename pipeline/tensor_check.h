// `kgen validate --deep` for a tensor record.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cuda/runner.h"
#include "schemas/record.h"

namespace kgen {

// Each as "FIELD: PROBLEM". `note` is told what only the release that made the record can confirm.
std::vector<std::string> tensor_faults(const Record& record, cuda::Runner& runner,
                                       const std::function<void(std::string)>& note);

}  // namespace kgen
