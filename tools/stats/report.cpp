#include "tools/stats/report.h"

#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>

#include "support/file.h"

namespace kgen::stats {
namespace {

namespace fs = std::filesystem;

// Before the records are read, which can take minutes.
void check_page_path(const fs::path& path) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) throw UsageError(fmt::format("--html: {} is a directory", path.native()));
  const bool is_page = path.extension() == ".html" || path.extension() == ".htm";
  if (!is_page && fs::is_regular_file(path, ignored) && !fs::is_empty(path, ignored)) {
    throw UsageError(fmt::format("--html: {} exists, and only a file named *.html is overwritten", path.native()));
  }
  const fs::path written = fs::exists(path, ignored) ? path : fs::absolute(path).parent_path();
  if (access(written.c_str(), W_OK) != 0) throw_file_error("write", path);
}

}  // namespace

std::string report(const StatsOptions& options) {
  const bool wants_page = !options.html.empty();
  if (wants_page) check_page_path(options.html);
  const Statistics statistics =
      measure(options.path, wants_page ? options.samples : 0, options.jobs, options.tokenizer);
  for (const std::string& warning : statistics.warnings) fmt::print(stderr, "kgen: {}\n", warning);
  if (wants_page) replace_file(options.html, html_report(statistics));
  return options.json ? json_report(statistics) : text_report(statistics);
}

}  // namespace kgen::stats
