// `kgen validate --deep`: derives a record again from its source, and runs its examples.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "extractor/run/cuda_runner.h"
#include "pipeline/pipeline.h"

namespace kgen {

class DeepCheck {
 public:
  // With Device::Cuda, each record's PTX is also launched on its examples. Throws Error if there is no GPU.
  explicit DeepCheck(Device device);

  // Each as "FIELD: PROBLEM". Safe to call from many threads. Throws Error if a tool that the record needs is missing.
  std::vector<std::string> faults(const Record& record);

  // What could not be compared, and why.
  std::vector<std::string> notes() const { return {notes_.begin(), notes_.end()}; }

 private:
  const Pipeline& pipeline_for(const Settings& settings, PipelineExtras extras);
  void run_examples(const Record& record, const Kernel& derived, std::vector<std::string>& faults);
  void note(std::string text);

  std::mutex mutex_;
  std::map<std::string, std::unique_ptr<Pipeline>> pipelines_;
  std::set<std::string> notes_;
  Runner runner_;
  std::optional<CudaRunner> gpu_;
};

}  // namespace kgen
