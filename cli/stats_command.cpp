#include <fmt/core.h>

#include <memory>

#include "cli/commands.h"
#include "cli/options.h"
#include "tools/stats/report.h"

namespace kgen::cli {

void add_stats_command(CLI::App& app) {
  const auto options = std::make_shared<stats::StatsOptions>();
  CLI::App& command = *app.add_subcommand("stats", "Show a dataset's categories, sizes, features and rejects");
  command.add_option("path", options->path, "A dataset, a file of records, or a folder of such files")
      ->type_name("PATH")
      ->required();
  command.add_flag("--json", options->json, "Print the figures as JSON");
  CLI::Option* html =
      command.add_option("--html", options->html, "Also write one page with charts and a browser of samples")
          ->type_name("FILE");
  command.add_option("--samples", options->samples, "The records on the page, drawn evenly from the categories [200]")
      ->type_name("N")
      ->check(CLI::Range(0, 5000).description(""))
      ->needs(html);
  command.add_option("--tokenizer", options->tokenizer, "Also count tokens, with a Hugging Face model's tokenizer")
      ->type_name("NAME");
  add_jobs_option(command, options->jobs);
  command.callback([options] { fmt::print("{}", stats::report(*options)); });
}

}  // namespace kgen::cli
