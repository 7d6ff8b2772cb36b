// Writes a dataset in one go, with no checkpoint: for `kgen extract` and `kgen merge`.
#pragma once

#include <string>
#include <unordered_set>

#include "batch/dataset_writer.h"
#include "batch/directory.h"

namespace kgen {

class DatasetBuilder {
 public:
  // The directory must be new or empty, or hold an unfinished dataset of this kind, which is started afresh.
  // `command` is the one that remakes the dataset.
  DatasetBuilder(const std::string& directory, DatasetKind kind, const Settings& settings, std::string command);

  // Numbers the record and writes it. If an earlier one has the same source, counts a duplicate and returns false.
  bool add(Record record);
  void refuse(RefusedKernel refused);

  // For records that are text already.
  DatasetWriter& writer() { return writer_; }

  Manifest finish();

 private:
  std::string directory_;
  DirectoryLock lock_;
  DatasetWriter writer_;
  std::unordered_set<std::string> ids_;
};

// The word, quoted if a shell needs that.
std::string shell_word(std::string_view word);

// The flags that give these settings to `kgen extract` or `kgen capture`, each after a space.
std::string real_kernel_flags(const Settings& settings, const std::string& license);

}  // namespace kgen
