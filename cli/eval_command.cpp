#include <fmt/core.h>

#include <memory>

#include "cli/commands.h"
#include "tools/eval/evaluate.h"

namespace kgen::cli {

void add_eval_command(CLI::App& app) {
  const auto options = std::make_shared<eval::EvalOptions>();
  CLI::App* command = app.add_subcommand("eval", "Score a model's completions against a dataset");
  command->add_option("DATASET", options->dataset, "A dataset directory, or a file of records or of rows with `record`")
      ->required();
  command->add_option("COMPLETIONS", options->completions, R"(JSON Lines of {"id": ..., "completion": ...})")
      ->required();
  command->add_option_function<std::string>(
      "--task", [options](const std::string& name) { options->assignment.task = &task_named(name); },
      fmt::format("What the model was asked for. From {} [each row's, or {}]", task_names(), kDefaultTask));
  command->add_option_function<std::string>(
      "--target", [options](const std::string& name) { options->assignment.target = &eval::language_named(name); },
      fmt::format("What the model wrote. From {} [each row's, or cpp; for a tensor record, cuda]",
                  eval::language_names()));
  command->add_option("-o,--verdicts", options->verdicts, "The verdict file [COMPLETIONS with .verdicts.jsonl]");
  command->add_option("-k", options->ks, "The k of pass@k, separated by commas [1,5,10,100 and the number sampled]")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::Range(1, 1'000'000));
  command->add_flag_callback(
      "--self-contained", [options] { options->assignment.self_contained = true; },
      "A cpp or cuda completion must define the kernel's helpers too [as each row asks]");
  command->add_flag("--json", options->json, "Print the scores as JSON");
  command->add_option("-s,--seed", options->judge.seed, "The seed of the fresh inputs")->capture_default_str();
  const auto add_number = [&](const char* name, int& value, const char* help, eval::Range range) {
    command->add_option(name, value, help)->capture_default_str()->check(CLI::Range(range.low, range.high));
  };
  add_number("--fresh-inputs", options->judge.fresh_inputs, "The most launches to draw for each record",
             eval::kFreshInputsRange);
  add_number("--timeout", options->judge.cpu_seconds, "CPU seconds to compile and run one completion",
             eval::kCpuSecondsRange);
  add_number("--memory-mb", options->judge.memory_mb, "Memory to compile and run one completion", eval::kMemoryRange);
  command
      ->add_option("--cost-weight", options->judge.cost_weight,
                   "How much more a right whole program earns for a lower estimate [1 for optimize, or else 0]")
      ->check(CLI::Range(0.0, eval::kMostCostWeight));
  add_number("-j,--jobs", options->threads, "Completions to judge at once; 0 is one for each core", {0, 4096});
  command->callback([options] { fmt::print("{}", eval::evaluate(*options)); });
}

}  // namespace kgen::cli
