// Making sure that a directory is this process's to write in.
#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

#include "support/file.h"

namespace kgen {

// Creates the directory and keeps other kgen processes out of it. The system lifts the lock if this one is killed.
class DirectoryLock {
 public:
  // Throws Error, naming the other process, if there is one.
  explicit DirectoryLock(const std::string& directory);
  DirectoryLock(const DirectoryLock&) = delete;
  ~DirectoryLock();

 private:
  std::string path_;
  std::optional<File> file_;
};

bool same_directory(const std::string& first, const std::string& second);

// Throws UsageError if the directory holds anything but the named files, kgen's own leftovers,
// and the way to `other_directory`.
void require_no_foreign_files(const std::string& directory, std::initializer_list<std::string_view> allowed = {},
                              const std::string& other_directory = "");

}  // namespace kgen
