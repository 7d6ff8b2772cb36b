// printf in device code.
#pragma once

#include <string>

#include "cuda/machine/device.h"

namespace kgen::cuda {

std::string device_string(Device& device, Address address);

// `values` are packed as Clang packs them for vprintf. Returns how many it used, as CUDA's printf does.
int print(Device& device, Address format, Address values);

}  // namespace kgen::cuda
