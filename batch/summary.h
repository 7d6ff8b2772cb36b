// What a command prints once it has written a dataset.
#pragma once

#include <string>

#include "batch/driver.h"
#include "extractor/compile/compiler.h"

namespace kgen {

// Size, splits, duplicates, and rejects by reason.
std::string summary_text(const Manifest& manifest, const std::string& directory);

std::string summary_json(const BatchResult& result, const CompileTimes& times);

}  // namespace kgen
