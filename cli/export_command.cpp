#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <memory>

#include "batch/interrupt.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "tools/export/export.h"

namespace kgen::cli {
namespace {

using exporting::ExportOptions;

template <typename Choice>
void assign_number(Choice& choice, std::ptrdiff_t number) {
  choice = static_cast<Choice>(number);
}

template <typename Choice>
void assign_number(std::optional<Choice>& choice, std::ptrdiff_t number) {
  choice = static_cast<Choice>(number);
}

// The names are in the order of the values.
template <typename Choice, std::size_t Count>
void add_export_choice(CLI::App& command, const std::string& flag, const std::array<std::string_view, Count>& names,
                       Choice& choice, std::string_view help) {
  const auto choose = [flag, names, &choice](const std::string& name) {
    const auto found = std::ranges::find(names, name);
    if (found == names.end())
      throw UsageError(fmt::format("{}: unknown '{}': choose from {}", flag, name, fmt::join(names, ", ")));
    assign_number(choice, found - names.begin());
  };
  command.add_option_function<std::string>(flag, choose, std::string(help))
      ->type_name(fmt::format("{}", fmt::join(names, "|")));
}

void add_row_options(CLI::App& command, exporting::RowOptions& rows) {
  static constexpr std::array<std::string_view, 2> kQuoting = {"keep", "strip"};
  command.option_defaults()->group("Rows");
  PromptOptions& prompts = rows.prompts;
  command.add_option("--task", prompts.task, fmt::format("What to ask for. From {} [{}]", task_names(), kDefaultTask))
      ->type_name("TASK");
  command
      .add_option("--from", prompts.from,
                  "The stage in the prompt: python, specification, backward, or a target of --emit. For a tensor "
                  "record: python, numpy, cuda, unfused, nvvm or ptx [python]")
      ->type_name("STAGE");
  command.add_option("--to", prompts.to, "The stage in the completion [cpp; for a tensor record, cuda]")
      ->type_name("STAGE");
  add_export_choice(command, "--form", exporting::kFormNames, rows.form,
                    "Two strings, one conversation, two lists of messages, or Python files [prompt-completion]");
  add_export_choice(command, "--quoted-python", kQuoting, prompts.strip_quoted_python,
                    "The Python in Warp's comments [keep if --from has it and --to is not python]");
  command.add_flag("--drop-unpredictable,!--keep-unpredictable", prompts.drop_unpredictable,
                   "Line markers, struct hashes and empty adjoint stubs [drop]");
  command.add_flag("--with-support", prompts.with_support, "Put structs and helpers in a cpp or cuda completion too");
  command.add_flag("--self-contained", prompts.self_contained,
                   "Put the kernel's helpers in a cpp or cuda completion too");
  command.add_flag("--extra-columns", rows.extra_columns,
                   "Add chars, features, difficulty and, with --tokenizer, tokens");
  command.add_flag("--with-record", rows.with_record, "Add the record and its task, by which eval and Reward score");
  command.add_option("--tokenizer", rows.tokenizer, "A Hugging Face model's name or folder, or a tokenizer.json")
      ->type_name("NAME");
  command
      .add_option("--prompt", prompts.prompt,
                  "A template with {code} or {fenced_code}, {interface}, {from}, {to}, {name}, ...")
      ->type_name("TEXT");
  command.add_option("--system", rows.system, "A system message for each conversation")->type_name("TEXT");
}

void add_filter_options(CLI::App& command, exporting::FilterOptions& filter) {
  command.option_defaults()->group("Filters");
  const auto add_names = [&](const char* flag, std::vector<std::string>& names, const char* help) {
    command.add_option(flag, names, help)->option_text("NAME,...")->delimiter(',')->allow_extra_args(false);
  };
  add_names("-c,--categories", filter.categories, "Only kernels of these categories");
  add_names("--without-categories", filter.without_categories, "No kernels of these categories");
  add_names("--features", filter.features, "Only kernels with all of these features");
  add_names("--without-features", filter.without_features, "No kernels with any of these features");
  const auto add_bound = [&](const char* flag, std::optional<std::uint64_t>& bound, const char* help) {
    const auto set = [flag, &bound](const std::string& text) { bound = parse_count(flag, text, 0); };
    command.add_option_function<std::string>(flag, set, help)->type_name("N");
  };
  add_bound("--min-lines", filter.lines.low, "The fewest lines of the Python kernel");
  add_bound("--max-lines", filter.lines.high, "The most lines of the Python kernel");
  add_bound("--min-chars", filter.chars.low, "The fewest characters of prompt and completion together");
  add_bound("--max-chars", filter.chars.high, "The most characters of prompt and completion together");
  add_bound("--min-tokens", filter.tokens.low, "The same in tokens, by --tokenizer");
  add_bound("--max-tokens", filter.tokens.high, "The same in tokens, by --tokenizer");
  add_export_choice(command, "--difficulty", kDifficultyNames, filter.difficulty, "Only kernels of this difficulty");
  command
      .add_option("--without-structures-of", filter.without_structures_of,
                  "No kernel with the structure of one in these records, such as a benchmark")
      ->type_name("PATH")
      ->allow_extra_args(false);
}

void run_export_command(const ExportOptions& options) {
  const std::optional<exporting::ExportResult> result = exporting::export_dataset(options);
  if (!result) {
    fmt::print(stderr, "kgen: interrupted, and nothing was written\n");
    throw CLI::RuntimeError(kInterruptedStatus);
  }
  for (const std::string& warning : result->warnings) fmt::print(stderr, "kgen: {}\n", warning);
  fmt::print("{}", exporting::export_summary(options, *result));
}

}  // namespace

void add_export_command(CLI::App& app) {
  const auto options = std::make_shared<ExportOptions>();
  CLI::App& command = *app.add_subcommand("export", "Write a dataset as prompts and completions, for TRL");
  command.add_option("path", options->path, "A dataset, a file of records, or a folder of such files")
      ->type_name("PATH")
      ->required();
  command.add_option("-o,--output", options->output, "A new or empty directory")->type_name("DIR")->required();
  command.add_flag("--overwrite", options->overwrite, "Replace an earlier export in that directory");
  add_export_choice(command, "--format", exporting::kFormatNames, options->format, "Parquet needs pyarrow [jsonl]");
  const auto set_file_size = [options](const std::string& text) {
    options->file_bytes = std::min(parse_count("--file-mb", text, 1), UINT64_MAX / kMegabyte) * kMegabyte;
  };
  command.add_option_function<std::string>("--file-mb", set_file_size, "The size of a file before compression [256]")
      ->type_name("N");
  static constexpr std::array<std::string_view, 3> kSplitChoices = {"train", "validation", "test"};
  add_export_choice(command, "--split", kSplitChoices, options->split, "Put every row in this split");
  command
      .add_option("--elements", options->elements,
                  fmt::format("With --form kernelbench, the size of the largest tensor [{}]", exporting::kMostElements))
      ->type_name("N")
      ->check(CLI::Range(std::uint64_t{1}, exporting::kMostElements).description(""));
  add_jobs_option(command, options->jobs);
  add_row_options(command, options->rows);
  add_filter_options(command, options->filter);
  command.callback([options] { run_export_command(*options); });
}

}  // namespace kgen::cli
