#include <fmt/core.h>

#include <csignal>
#include <cstdio>
#include <exception>
#include <new>

#include "cli/commands.h"
#include "cuda/runner.h"
#include "extractor/run/worker.h"
#include "judge/sandbox/worker.h"
#include "language/dialect.h"
#include "support/error.h"
#include "support/version.h"

namespace kgen::cli {
namespace {

constexpr int kFailed = 1;
constexpr int kBadUsage = 2;

void add_commands(CLI::App& app) {
  add_batch_command(app);
  add_sample_command(app);
  add_validate_command(app);
  add_extract_command(app);
  add_capture_command(app);
  add_merge_command(app);
  add_stats_command(app);
  add_export_command(app);
  add_eval_command(app);
  add_run_command(app);
  add_serve_command(app);
  add_toolchain_command(app);
}

int report(std::string_view message, int status) {
  std::fflush(stdout);
  fmt::print(stderr, "kgen: {}\n", message);
  return status;
}

int run_command_line(int argc, char** argv) {
  CLI::App app("Makes training data for models that learn to compile GPU kernels.", "kgen");
  app.set_version_flag("--version", fmt::format("kgen {} (for Warp {})", kgen_version(), supported_versions()));
  app.require_subcommand(0, 1);
  add_commands(app);
  try {
    app.parse(argc, argv);
  } catch (const CLI::RuntimeError& error) {  // A command's way to set the status without a message.
    return error.get_exit_code();
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kBadUsage;
  }
  if (app.get_subcommands().empty()) {
    fmt::print(stderr, "{}", app.help());
    return kBadUsage;
  }
  return std::fflush(stdout) == 0 && !std::ferror(stdout) ? 0 : report("cannot write to standard output", kFailed);
}

}  // namespace
}  // namespace kgen::cli

int main(int argc, char** argv) {
  kgen::serve_if_worker(argc, argv);
  kgen::serve_if_eval_worker(argc, argv);
  kgen::cuda::serve_if_worker(argc, argv);
  using namespace kgen::cli;
  std::signal(SIGXFSZ, SIG_IGN);  // A file size limit is then an error like a full disk, not a sudden end.
  try {
    return run_command_line(argc, argv);
  } catch (const kgen::UsageError& error) {
    return report(error.what(), kBadUsage);
  } catch (const std::bad_alloc&) {
    return report("out of memory: allow kgen more, or use fewer threads with -j", kFailed);
  } catch (const std::exception& error) {
    return report(error.what(), kFailed);
  }
}
