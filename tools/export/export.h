// `kgen export`: a dataset as rows that TRL trains on.
#pragma once

#include <optional>

#include "tools/export/description.h"
#include "tools/export/options.h"

namespace kgen::exporting {

// Nothing after Ctrl-C. Then, and when it throws Error, the output directory is as it was.
std::optional<ExportResult> export_dataset(const ExportOptions& options);

}  // namespace kgen::exporting
