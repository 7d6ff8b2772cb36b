// `kgen validate --device cuda`: launches records' PTX on their examples, and counts those that it cannot.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "extractor/run/cuda_runner.h"
#include "schemas/record.h"

namespace kgen {

// Safe to call from many threads, which take turns.
class GpuCheck {
 public:
  // Throws Error if there is no GPU.
  GpuCheck() { runner_.require_gpu(); }

  // Only a fault of the record's own. It must have `ptx` and `examples`, and `cuda` is its source's translation.
  std::optional<Rejection> fault(const Record& record, const Translation& cuda);

  // How many records ran, and how many were skipped for each cause.
  std::vector<std::string> summary() const;

  // Whether the GPU kept records from being checked, so that the lack of faults says too little.
  bool is_inconclusive() const { return was_unavailable_ || (was_unsuitable_ && ran_ == 0); }

 private:
  std::mutex mutex_;
  CudaRunner runner_;
  std::uint64_t ran_ = 0;
  std::map<std::string, std::uint64_t> skipped_;
  int unavailable_in_a_row_ = 0;
  bool was_unavailable_ = false;
  bool was_unsuitable_ = false;
};

}  // namespace kgen
