#include <memory>

#include "cli/commands.h"
#include "cli/options.h"
#include "tools/serve/server.h"

namespace kgen::cli {

void add_serve_command(CLI::App& app) {
  const auto jobs = std::make_shared<int>();
  CLI::App& command = *app.add_subcommand("serve", "Answer the Python package's requests, as lines of JSON");
  add_jobs_option(command, *jobs);
  command.callback([jobs] { serve::answer_requests(*jobs); });
}

}  // namespace kgen::cli
