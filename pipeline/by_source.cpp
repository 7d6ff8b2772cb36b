#include "pipeline/by_source.h"

#include "language/source_profile.h"
#include "pipeline/pipeline.h"

namespace kgen {

std::unique_ptr<RecordSource> open_source(const Settings& settings, PipelineExtras extras) {
  if (settings.source != Source::Warp) throw UsageError("only --source warp makes records");
  return std::make_unique<Pipeline>(settings, extras);
}

Difficulty difficulty_of(const Record& record) { return difficulty_of(record.python_source); }

std::optional<int> kernel_lines(const Record& record) {
  try {
    return profile_source(record.python_source).kernel_lines;
  } catch (const Refusal&) {
    return std::nullopt;
  }
}

}  // namespace kgen
