// Makes a record's fields again from its source.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "pipeline/pipeline.h"

namespace kgen {

// The settings that made the record, but for running: its own examples are run instead of new ones.
// Throws UsageError for an architecture that this kgen lacks.
Settings settings_of(const Record& record);

// Keeps a pipeline for each of the settings that it meets. Safe to call from many threads.
class Deriver {
 public:
  // Throws Error if a tool that the settings need is missing.
  Kernel derive(const Record& record, const Settings& settings, PipelineExtras extras);

 private:
  const Pipeline& pipeline_for(const Settings& settings, PipelineExtras extras);

  std::mutex mutex_;
  std::map<std::string, std::unique_ptr<Pipeline>> pipelines_;
};

}  // namespace kgen
