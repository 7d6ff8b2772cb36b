#include "tools/export/staging.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>

#include "tools/export/description.h"

namespace kgen::exporting {
namespace {

namespace fs = std::filesystem;

constexpr const char* kStagingFolder = ".kgen-export";

void move_to(const std::string& from, const std::string& to) {
  if (std::rename(from.c_str(), to.c_str()) != 0) throw_file_error("write", to);
}

}  // namespace

Staging::Staging(std::string directory, bool overwrite)
    : directory_(std::move(directory)), staged_(directory_ + "/" + kStagingFolder), overwrite_(overwrite) {
  std::error_code missing;
  created_ = !fs::exists(directory_, missing);
  lock_.emplace(directory_);
  require_only_own_files();
  fs::remove_all(staged_);  // Left by an export that was killed.
  make_directory(staged_ + "/data");
}

Staging::~Staging() {
  std::error_code ignored;
  fs::remove_all(staged_, ignored);
  lock_.reset();
  if (created_) rmdir(directory_.c_str());  // Only an empty directory goes.
}

void Staging::require_only_own_files() const {
  const std::string description = directory_ + "/" + kExportFile;
  const auto listed = files_listed_in(fs::is_regular_file(description) ? read_file(description) : "");
  if (listed.empty()) return require_no_foreign_files(directory_, {kStagingFolder});

  require_no_foreign_files(directory_, {kStagingFolder, kExportFile, kCardFile, "data"});
  const fs::path data = fs::path(directory_) / "data";
  if (!fs::exists(data)) return;  // It was killed while publishing.
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(data)) {
    const std::string name = "data" / entry.path().lexically_relative(data);
    if (listed.contains(name) && entry.is_regular_file()) continue;
    const auto inside = listed.lower_bound(name + '/');
    if (inside != listed.end() && inside->starts_with(name + '/') && !entry.is_symlink()) continue;
    throw UsageError(fmt::format("{} holds files that are not its export's, such as {}: name a new or empty directory",
                                 directory_, name));
  }
  if (!overwrite_) {
    throw UsageError(fmt::format("{} holds an earlier export: add --overwrite, or name another directory", directory_));
  }
}

// data/ leaves first and arrives last, each in one step, so it is never there in part or beside another card.
void Staging::publish() {
  require_only_own_files();
  File(staged_ + "/data", File::Mode::Read).sync();
  if (fs::exists(directory_ + "/data")) move_to(directory_ + "/data", staged_ + "/earlier");
  for (const char* name : {kExportFile, kCardFile, "data"}) move_to(staged_ + "/" + name, directory_ + "/" + name);
  File(directory_, File::Mode::Read).sync();
}

}  // namespace kgen::exporting
