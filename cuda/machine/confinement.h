// Shuts a process in before it runs any of a program's code.
#pragma once

#include <string_view>

#include "cuda/machine/common_memory.h"

namespace kgen::cuda {

// Neither may return.
struct Endings {
  void (*fail)(const char* reason, std::string_view deed);
  void (*fault)(Address address);
};

// What it prints goes to the file `output`, which this closes.
void confine(const Limits& limits, int output, Endings endings);

}  // namespace kgen::cuda
