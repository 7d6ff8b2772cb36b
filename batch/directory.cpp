#include "batch/directory.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>

#include "support/error.h"

namespace kgen {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kLockFile = ".kgen.lock";
constexpr std::string_view kHarmless[] = {kLockFile,    "checkpoint.json.tmp", "manifest.json.tmp", "README.md.tmp",
                                          "lost+found", ".DS_Store",           ".gitkeep"};

// A POSIX record lock: it works over NFS, and worker processes do not inherit it.
void lock_or_refuse(const File& file, const std::string& directory) {
  struct flock range{};
  range.l_type = F_WRLCK;
  if (fcntl(file.descriptor(), F_SETLK, &range) == 0) return;
  if (errno == ENOLCK || errno == ENOSYS || errno == EOPNOTSUPP) {
    fmt::print(stderr, "The file system of {} has no locks, so take care to run only one kgen there.\n", directory);
    return;
  }
  if (errno != EAGAIN && errno != EACCES) throw_file_error("lock", directory);
  const bool known = fcntl(file.descriptor(), F_GETLK, &range) == 0 && range.l_pid > 0;
  throw Error(fmt::format("{} is in use by another kgen process{}: wait for it, or name another directory", directory,
                          known ? fmt::format(" (pid {})", range.l_pid) : ""));
}

bool is_still_at(const File& file, const std::string& path) {
  struct stat opened{};
  struct stat named{};
  return fstat(file.descriptor(), &opened) == 0 && stat(path.c_str(), &named) == 0 && opened.st_ino == named.st_ino;
}

}  // namespace

DirectoryLock::DirectoryLock(const std::string& directory) : path_(fs::path(directory) / kLockFile) {
  if (directory.empty()) throw UsageError("the name of a directory is empty");
  make_directory(directory);
  do {  // The last holder removes the file, perhaps just after it was opened here.
    file_.emplace(path_, File::Mode::Append);
    lock_or_refuse(*file_, directory);
  } while (!is_still_at(*file_, path_));
}

DirectoryLock::~DirectoryLock() { unlink(path_.c_str()); }

bool same_directory(const std::string& first, const std::string& second) {
  std::error_code missing;
  return fs::equivalent(first, second, missing);
}

void require_no_foreign_files(const std::string& directory, std::initializer_list<std::string_view> allowed,
                              const std::string& other_directory) {
  const fs::path way_to_other = other_directory.empty() ? "" : fs::relative(other_directory, directory);
  for (const fs::directory_entry& entry : fs::directory_iterator(directory)) {
    const std::string name = entry.path().filename();
    if (std::ranges::count(allowed, name) || std::ranges::count(kHarmless, name)) continue;
    if (!way_to_other.empty() && *way_to_other.begin() == name) continue;
    throw UsageError(fmt::format("{} holds files that are not this job's, such as {}: name a new or empty directory",
                                 directory, name));
  }
}

}  // namespace kgen
