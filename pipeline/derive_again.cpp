#include "pipeline/derive_again.h"

#include <fmt/core.h>

namespace kgen {

Settings settings_of(const Record& record) {
  Settings settings;
  settings.emit = targets_of(record);
  settings.backward = record.metadata.backward.has_value();
  settings.verify = record.metadata.verified == name_of(Verify::None) ? Verify::None : Verify::Compile;
  settings.warp_version = dialect_of(record).version;
  apply_setting(settings, "opt", record.metadata.opt);
  apply_setting(settings, "arch", record.metadata.target);
  check_nvidia_arch(settings.nvidia_arch);
  return settings;
}

Kernel Deriver::derive(const Record& record, const Settings& settings, PipelineExtras extras) {
  Kernel kernel;
  kernel.record.python_source = record.python_source;
  pipeline_for(settings, extras).process(kernel);
  return kernel;
}

const Pipeline& Deriver::pipeline_for(const Settings& settings, PipelineExtras extras) {
  const std::scoped_lock lock(mutex_);
  std::unique_ptr<Pipeline>& pipeline = pipelines_[fmt::format("{} {}", command_flags(settings), extras.ir)];
  extras.any_size = true;
  if (!pipeline) pipeline = std::make_unique<Pipeline>(settings, extras);
  return *pipeline;
}

}  // namespace kgen
