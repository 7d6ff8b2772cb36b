#include <fmt/core.h>

#include <memory>

#include "cli/commands.h"
#include "cli/options.h"
#include "pipeline/deep_check.h"
#include "schemas/validate.h"

namespace kgen::cli {
namespace {

struct ValidateFlags {
  ValidateJob job;
  bool deep = false;
  std::string device = "cpu";
  int max_faults = 100;
};

void run_validate_command(const ValidateFlags& flags) {
  ValidateJob job = flags.job;
  int shown = 0;
  job.on_fault = [&](const std::string& fault) {
    if (flags.max_faults == 0 || shown++ < flags.max_faults) fmt::print("{}\n", fault);
    if (flags.max_faults > 0 && shown == flags.max_faults + 1) fmt::print("(--max-faults 0 lists the rest)\n");
  };
  std::optional<DeepCheck> deep;
  if (flags.deep) {
    deep.emplace(flags.device == "cuda" ? Device::Cuda : Device::Cpu);
    job.deep_check = [&](const Record& record) { return deep->faults(record); };
  }
  const ValidateReport report = validate(job);
  for (const std::string& note : report.notes) fmt::print("{}\n", note);
  for (const std::string& note : deep ? deep->notes() : std::vector<std::string>()) fmt::print("{}\n", note);
  const GpuCheck* gpu = deep && deep->gpu() ? &*deep->gpu() : nullptr;
  for (const std::string& line : gpu != nullptr ? gpu->summary() : std::vector<std::string>()) fmt::print("{}\n", line);
  fmt::print("{}: {} record{}, {} fault{}\n", job.path, report.records, report.records == 1 ? "" : "s",
             report.faults == 0 ? "no" : std::to_string(report.faults), report.faults == 1 ? "" : "s");
  if (gpu != nullptr && gpu->is_inconclusive())
    throw Error("the GPU could not run some records, which is no fault of theirs: try again, or on another GPU");
  if (report.faults > 0) throw CLI::RuntimeError(1);
}

}  // namespace

void add_validate_command(CLI::App& app) {
  const auto flags = std::make_shared<ValidateFlags>();
  CLI::App& command = *app.add_subcommand("validate", "Check a dataset's schemas, checksums, counts and splits");
  command.add_option("path", flags->job.path, "A dataset, a .jsonl or .json file, or a folder of them")
      ->type_name("PATH")
      ->required();
  CLI::Option* deep =
      command.add_flag("--deep", flags->deep, "Derive each record again, compare, and run its examples");
  command.add_option("--device", flags->device, "With cuda, also launch each record's PTX on the GPU [cpu]")
      ->type_name("cpu|cuda")
      ->check(CLI::IsMember({"cpu", "cuda"}).description(""))
      ->needs(deep);
  command.add_option("--max-faults", flags->max_faults, "List this many faults; 0 lists all [100]")
      ->type_name("N")
      ->check(CLI::NonNegativeNumber.description(""));
  add_jobs_option(command, flags->job.jobs);
  command.callback([flags] { run_validate_command(*flags); });
}

}  // namespace kgen::cli
