// What an export says of itself: the Hugging Face card, export.json, and the summary on the terminal.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "schemas/manifest.h"
#include "tools/export/options.h"
#include "tools/export/split_writer.h"

namespace kgen::exporting {

inline constexpr const char* kExportFile = "export.json";

struct ExportResult {
  std::vector<ExportedFile> files;
  std::uint64_t checksum = 0;      // Of the rows and their splits.
  Counts filtered;                 // The records that each flag left out.
  PromptOptions prompts;           // Settled.
  std::string dataset_command;     // Empty for records without a manifest.
  std::set<std::string> licenses;  // Of extracted kernels.
  std::vector<std::string> warnings;

  std::uint64_t rows() const;
  std::uint64_t rows(Split split) const;
};

std::string export_card(const ExportOptions& options, const ExportResult& result);
std::string export_json(const ExportOptions& options, const ExportResult& result);
std::string export_summary(const ExportOptions& options, const ExportResult& result);

// The paths that an export.json lists. None for any other text.
std::set<std::string> files_listed_in(const std::string& export_json);

}  // namespace kgen::exporting
