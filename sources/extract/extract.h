// `kgen extract`: the kernels of real Warp projects, as an ordinary dataset.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "schemas/manifest.h"

namespace kgen {

struct ExtractJob {
  std::vector<std::string> paths;  // Python files, or folders of them.
  std::string output;
  std::string license;
  Settings settings;
  int jobs = 0;
};

struct ExtractResult {
  Manifest manifest;
  std::size_t files = 0;
  Counts warnings;  // Records, by the name of the warning.
};

// Calls `report` with each refusal and warning, in the order of the files. Nothing in them is executed.
ExtractResult extract_dataset(const ExtractJob& job, const std::function<void(std::string_view)>& report);

std::string extract_summary(const ExtractResult& result, const std::string& directory);

}  // namespace kgen
