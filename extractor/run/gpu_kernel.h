// How a kernel for NVIDIA's GPUs is launched, on a real one or on the CPU.
#pragma once

#include <vector>

#include "extractor/run/layout.h"
#include "extractor/translate.h"

namespace kgen::run {

struct GpuKernel {
  static constexpr unsigned kBlockSize = block_size(Device::Cuda);

  bool cooperative = false;  // A whole block runs each launch index.
  int shared_bytes = 0;      // As translated for CUDA.

  // As in wp.launch_tiled(), the block is one more dimension of a cooperative launch.
  LaunchBounds bounds(const ArgumentLayout& layout, std::vector<int> dim) const {
    if (cooperative) dim.push_back(kBlockSize);
    return launch_bounds(layout.launch_rank, dim);
  }

  static unsigned blocks(const LaunchBounds& bounds) {
    return static_cast<unsigned>((bounds.threads + kBlockSize - 1) / kBlockSize);
  }
};

}  // namespace kgen::run
