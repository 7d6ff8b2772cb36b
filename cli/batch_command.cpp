#include <fmt/core.h>

#include <memory>

#include "batch/driver.h"
#include "batch/interrupt.h"
#include "batch/recovery.h"
#include "batch/summary.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "pipeline/by_source.h"
#include "pipeline/pipeline.h"

namespace kgen::cli {
namespace {

struct BatchFlags {
  BatchJob job;
  SettingFlags settings;
  std::optional<double> megabytes;
  std::optional<std::string> records;
  std::string shard = "0/1";
  bool status = false;
  bool json = false;
};

void run_batch_command(const BatchFlags& flags) {
  if (flags.megabytes.has_value() == flags.records.has_value()) throw UsageError("give either --target-mb M or -n N");
  BatchJob job = flags.job;
  job.settings = flags.settings.settings(stored_warp_version(job));
  job.goal = flags.megabytes ? goal_in_megabytes(*flags.megabytes) : Goal{parse_count("-n", *flags.records, 1)};
  job.shard = parse_shard(flags.shard);
  const auto source = open_source(flags.status ? text_only(job.settings) : job.settings);
  if (flags.status) return fmt::print("{}\n", is_finished(job) ? "finished" : "unfinished");
  const BatchResult result = run_batch(job, *source);
  fmt::print("{}",
             flags.json ? summary_json(result, source->compile_times()) : summary_text(result.manifest, job.dataset()));
  if (!result.manifest.complete) {
    fmt::print(stderr, "Interrupted. Run the same command again to resume.\n");
    throw CLI::RuntimeError(kInterruptedStatus);
  }
}

}  // namespace

void add_batch_command(CLI::App& app) {
  const auto flags = std::make_shared<BatchFlags>();
  BatchJob& job = flags->job;
  CLI::App& command = *app.add_subcommand("batch", "Generate a dataset. Run it again to resume or to extend it");
  command.add_option("--target-mb", flags->megabytes, "Stop at this many MB (2^20 bytes) in data/")->type_name("M");
  command.add_option("-n,--count", flags->records, "Stop at this many records")->type_name("N");
  command
      .add_option("--checkpoint", job.checkpoint, "Where the job keeps its place, and the dataset unless -o is given")
      ->type_name("DIR")
      ->required();
  command.add_option("-o,--output", job.output, "Where the dataset goes")->type_name("DIR");
  add_jobs_option(command, job.jobs);
  flags->settings.add_for_generating(command);
  flags->settings.add(command, {"format", "split", "file-bytes", "folder-records"});
  command.add_option("--shard", flags->shard, "Make part I (from 0) of N, for kgen merge")->type_name("I/N");
  command.add_flag("--repair", job.repair, "Check every file, and make damaged ones again");
  command.add_flag("--status", flags->status, "Only print whether this job is finished or unfinished");
  command.add_flag("-q,--quiet", job.quiet, "Show no progress");
  command.add_flag("--json", flags->json, "Print the summary as JSON, with timings");
  command.callback([flags] { run_batch_command(*flags); });
}

}  // namespace kgen::cli
