#include <fmt/core.h>

#include <memory>

#include "batch/merge.h"
#include "batch/summary.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "pipeline/by_source.h"
#include "pipeline/pipeline.h"

namespace kgen::cli {

void add_merge_command(CLI::App& app) {
  const auto job = std::make_shared<MergeJob>();
  job->make_source = [](const Settings& settings) { return open_source(text_only(settings)); };
  CLI::App& command = *app.add_subcommand("merge", "Join the parts that batch --shard made, or whole datasets");
  command.add_option("parts", job->parts, "The directory of each part, in any order, or of each dataset")
      ->type_name("DIR")
      ->required();
  command.add_option("-o,--output", job->output, "Where the dataset goes")->type_name("DIR")->required();
  add_jobs_option(command, job->jobs);
  command.callback([job] { fmt::print("{}", summary_text(merge_parts(*job), job->output)); });
}

}  // namespace kgen::cli
