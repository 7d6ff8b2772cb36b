// `kgen merge` of whole datasets: generated, extracted or captured ones, or earlier joins.
#pragma once

#include <string>
#include <vector>

#include "schemas/manifest.h"

namespace kgen {

// Keeps the records in order, without those whose source came before, or that repeat a generated kernel's structure.
// Throws Error, before it writes, if a dataset is unfinished or damaged, or its columns would differ.
Manifest join_datasets(const std::vector<std::string>& directories, const std::string& output);

}  // namespace kgen
