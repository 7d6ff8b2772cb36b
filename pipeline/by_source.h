// What each source does in its own way. The tools ask here, and so know no source by name.
#pragma once

#include <memory>
#include <optional>

#include "language/difficulty.h"
#include "pipeline/kernel.h"
#include "schemas/settings.h"

namespace kgen {

// Throws UsageError for settings that cannot work, and Error if a tool that they need is missing.
std::unique_ptr<RecordSource> open_source(const Settings& settings, PipelineExtras extras = {});

// A program that kgen cannot read is hard.
Difficulty difficulty_of(const Record& record);

// The lines from the `def` of the kernel or of `forward` to its end, or nothing if the source does not parse.
std::optional<int> kernel_lines(const Record& record);

}  // namespace kgen
