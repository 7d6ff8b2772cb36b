#include <fmt/core.h>

#include <memory>

#include "cli/commands.h"
#include "cli/options.h"
#include "sources/capture/capture.h"

namespace kgen::cli {
namespace {

struct CaptureFlags {
  CaptureJob job;
  SettingFlags settings;
  bool quiet = false;
};

// Standard output is the command's alone.
void run_capture_command(const CaptureFlags& flags) {
  CaptureJob job = flags.job;
  job.settings = [&](const std::string& version) { return flags.settings.settings(version); };
  const CaptureResult result = capture_dataset(job, [&](std::string_view message) {
    if (!flags.quiet) fmt::print(stderr, "{}", message);
  });
  if (result.manifest.attempts() > 0) fmt::print(stderr, "{}", capture_summary(result, job.output));
  if (result.status != 0) throw CLI::RuntimeError(result.status);
  if (result.manifest.attempts() == 0)
    throw Error("saw no kernel launched. A Python that is run with -I, -E, -S or another PYTHONPATH is not watched");
  if (result.manifest.records() == 0) throw Error("no kernel became a record");
}

}  // namespace

void add_capture_command(CLI::App& app) {
  const auto flags = std::make_shared<CaptureFlags>();
  CLI::App& command =
      *app.add_subcommand("capture", "Run a Warp program, and turn the kernels that it launches into a dataset");
  command.add_option("command", flags->job.command, "The program and its arguments, after --")
      ->type_name("COMMAND")
      ->allow_extra_args()
      ->required();
  command.add_option("-o,--output", flags->job.output, "Where the dataset goes")->type_name("DIR")->required();
  command.add_option("--license", flags->job.license, "The licence of the sources, kept in each record")
      ->type_name("NAME");
  command
      .add_option("--example-size", flags->job.example_values,
                  fmt::format("The most numbers in an example's inputs [{}]", flags->job.example_values))
      ->type_name("N")
      ->check(CLI::Range(0, 500'000).description(""));
  command.add_option("--keep", flags->job.spool, "Keep the raw capture here, and add to what earlier runs left there")
      ->type_name("DIR");
  add_jobs_option(command, flags->job.jobs);
  flags->settings.add(command, {"emit", "opt", "verify", "arch", "format", "split", "warp-version", "backward"});
  command.add_flag("-q,--quiet", flags->quiet, "Show only the summary, not each refusal");
  command.callback([flags] { run_capture_command(*flags); });
}

}  // namespace kgen::cli
