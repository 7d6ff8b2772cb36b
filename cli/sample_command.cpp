#include <fmt/core.h>

#include <memory>

#include "cli/commands.h"
#include "cli/options.h"
#include "pipeline/by_source.h"
#include "pipeline/sample.h"

namespace kgen::cli {
namespace {

struct SampleFlags {
  SettingFlags settings;
  std::optional<std::string> index;
  std::string output;
  bool json = false;
};

void run_sample_command(const SampleFlags& flags) {
  std::optional<std::uint64_t> index;
  if (flags.index) index = parse_count("--index", *flags.index, 0);
  const auto source = open_source(flags.settings.settings(), {.object = !flags.output.empty()});
  const Kernel kernel = sample_kernel(*source, index);
  if (!flags.json && (flags.output.empty() || kernel.rejection)) fmt::print("{}", sample_text(kernel));
  require_record(kernel);
  if (!flags.output.empty()) {
    for (const std::string& path : write_sample(kernel, flags.output))
      fmt::print(flags.json ? stderr : stdout, "{}\n", path);
  }
  if (flags.json) {
    std::string line;
    append_record(line, kernel.record);
    fmt::print("{}", line);
  }
}

}  // namespace

void add_sample_command(CLI::App& app) {
  const auto flags = std::make_shared<SampleFlags>();
  CLI::App& command = *app.add_subcommand("sample", "Show one kernel and each of its stages");
  command.add_option("-i,--index", flags->index, "Which kernel of the seed [the first that is not rejected]")
      ->type_name("I");
  command.add_flag("--json", flags->json, "Print the record that a batch has at this index");
  command.add_option("-o,--output", flags->output, "Write each stage as a file, with a native object")
      ->type_name("DIR");
  flags->settings.add_for_generating(command);
  command.callback([flags] { run_sample_command(*flags); });
}

}  // namespace kgen::cli
