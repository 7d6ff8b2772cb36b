// An export is written in a hidden folder of its directory, and takes its place only when it is whole.
#pragma once

#include <optional>
#include <string>

#include "batch/directory.h"

namespace kgen::exporting {

class Staging {
 public:
  // Throws UsageError unless the directory is new, empty or, with `overwrite`, holds an export and nothing else.
  Staging(std::string directory, bool overwrite);
  Staging(const Staging&) = delete;
  // Without publish(), leaves the directory as it was.
  ~Staging();

  // Write the card, export.json and data/ here. The folder data exists.
  const std::string& path() const { return staged_; }

  void publish();

 private:
  void require_only_own_files() const;

  std::string directory_;
  std::string staged_;
  bool overwrite_;
  bool created_ = false;
  std::optional<DirectoryLock> lock_;
};

}  // namespace kgen::exporting
