// `kgen validate --deep`: derives a record again from its source, and runs its examples.
#pragma once

#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "cuda/runner.h"
#include "pipeline/derive_again.h"
#include "pipeline/gpu_check.h"

namespace kgen {

class DeepCheck {
 public:
  // With Device::Cuda, each record's PTX is also launched on its examples. Throws Error if there is no GPU.
  explicit DeepCheck(Device device);

  // Each as "FIELD: PROBLEM". Safe to call from many threads. Throws Error if a tool that the record needs is missing.
  std::vector<std::string> faults(const Record& record);

  // What could not be compared, and why.
  std::vector<std::string> notes() const { return {notes_.begin(), notes_.end()}; }

  // None for Device::Cpu.
  const std::optional<GpuCheck>& gpu() const { return gpu_; }

 private:
  void run_examples(const Record& record, const Kernel& derived, std::vector<std::string>& faults);
  void note(std::string text);

  std::mutex mutex_;
  std::set<std::string> notes_;
  Deriver deriver_;
  Runner runner_;
  cuda::Runner programs_;
  std::optional<GpuCheck> gpu_;
};

}  // namespace kgen
