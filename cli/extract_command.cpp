#include <fmt/core.h>

#include <memory>

#include "cli/commands.h"
#include "cli/options.h"
#include "sources/extract/extract.h"

namespace kgen::cli {
namespace {

struct ExtractFlags {
  ExtractJob job;
  SettingFlags settings;
  bool quiet = false;
};

void run_extract_command(const ExtractFlags& flags) {
  ExtractJob job = flags.job;
  job.settings = flags.settings.settings();
  const ExtractResult result = extract_dataset(job, [&](std::string_view message) {
    if (!flags.quiet) fmt::print(stderr, "{}", message);
  });
  fmt::print("{}", extract_summary(result, job.output));
  if (result.manifest.records() == 0)
    throw Error(result.manifest.attempts() == 0 ? "found no @wp.kernel" : "no kernel became a record");
}

}  // namespace

void add_extract_command(CLI::App& app) {
  const auto flags = std::make_shared<ExtractFlags>();
  CLI::App& command =
      *app.add_subcommand("extract", "Turn the kernels of Warp projects into a dataset, without running them");
  command.add_option("paths", flags->job.paths, "Python files, folders or packages")->type_name("PATH")->required();
  command.add_option("-o,--output", flags->job.output, "Where the dataset goes")->type_name("DIR")->required();
  command.add_option("--license", flags->job.license, "The licence of the sources, kept in each record")
      ->type_name("NAME");
  add_jobs_option(command, flags->job.jobs);
  flags->settings.add(command, {"emit", "opt", "verify", "arch", "format", "split", "warp-version", "backward"},
                      {.verify = Verify::Compile});
  command.add_flag("-q,--quiet", flags->quiet, "Show only the summary, not each refusal and warning");
  command.callback([flags] { run_extract_command(*flags); });
}

}  // namespace kgen::cli
