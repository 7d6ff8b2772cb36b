// `kgen export --form kernelbench`: a file for each tensor program, as KernelBench's harness loads its own.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "tools/export/rows.h"
#include "tools/export/split_writer.h"

namespace kgen::exporting {

// Throws UsageError for options that shape rows, and for records that are no tensor programs.
void check_kernelbench_options(const ExportOptions& options, Source source);

// Its `json` is a module with Model, get_inputs and get_init_inputs, whose largest tensor has about so many elements.
Row kernelbench_problem(const Record& record, std::uint64_t elements);

// Writes data/SPLIT/levelN/NUMBER_NAME.py, where the level is the difficulty.
class ProblemWriter {
 public:
  explicit ProblemWriter(std::string directory) : directory_(std::move(directory)) {}

  void add(Split split, const Record& record, const std::string& problem);
  const std::vector<ExportedFile>& files() const { return files_; }

 private:
  std::string directory_;
  std::map<std::string, int> counts_;  // By folder.
  std::vector<ExportedFile> files_;
};

}  // namespace kgen::exporting
