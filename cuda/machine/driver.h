#pragma once

#include "cuda/machine/device.h"
#include "extractor/run/channel.h"

namespace kgen::cuda {

// Does what the host requests, until the run ends.
[[noreturn]] void serve_host(Device& device, const run::Channel& host);

}  // namespace kgen::cuda
