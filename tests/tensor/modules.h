#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <string>
#include <vector>

namespace kgen::tensor {

// A module from lines such as "x: float32[n]", and the statements of `forward`.
inline std::string module_of(const std::vector<std::string>& declarations, const std::vector<std::string>& statements) {
  std::vector<std::string> names;
  names.reserve(declarations.size());
  for (const std::string& line : declarations) names.push_back(line.substr(0, line.find(':')));
  return fmt::format("def forward({}):\n    \"\"\"\n    {}\n    \"\"\"\n    {}\n", fmt::join(names, ", "),
                     fmt::join(declarations, "\n    "), fmt::join(statements, "\n    "));
}

}  // namespace kgen::tensor
