// `kgen run`.
#pragma once

#include <string>
#include <vector>

namespace kgen::cuda {

struct RunOptions {
  std::string path;
  std::vector<std::string> arguments;  // Such as 5, 0.5, float32[1024], float32[1024]=1 and int32[]=1,2,3.
  std::string entry;                   // If empty, `solve` where the program has one, or else `main`.
};

// Prints the program's output, and then the fault, or the arrays that changed and the cost. False for a fault.
bool run_file(const RunOptions& options);

}  // namespace kgen::cuda
