#include "tools/serve/making.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <tbb/parallel_for.h>

#include <algorithm>

#include "extractor/project/script.h"
#include "schemas/json_writer.h"
#include "support/hash.h"
#include "support/random.h"
#include "tasks/task.h"
#include "tools/export/filter.h"
#include "tools/serve/keywords.h"
#include "tools/serve/settings.h"

namespace kgen::serve {
namespace {

using nlohmann::json;

constexpr double kShareWithGradients = 0.3;
constexpr std::string_view kTooLong = "having more than max_tokens";

std::string record_json(const Record& record) {
  std::string text;
  append_record(text, record);
  text.pop_back();
  return text;
}

// A JSON list of what `describe` makes of the kernel at each of the request's indices.
std::string for_each_index(const json& request, const auto& describe) {
  const std::vector<std::uint64_t> indices = request.at("indices");
  std::vector<std::string> items(indices.size());
  tbb::parallel_for(std::size_t{0}, indices.size(), [&](std::size_t at) { items[at] = describe(indices[at]); });
  std::string text;
  JsonWriter out(text);
  out.begin_array();
  for (const std::string& item : items) out.raw(item);
  out.end_array();
  return text;
}

// The structure is given even without a value, since a rejected kernel still makes a later one a duplicate.
std::string item_json(const Kernel& kernel, const std::string& value, std::string_view left_out_for = "") {
  std::string text;
  JsonWriter out(text);
  out.begin_object();
  out.key("structure").string(kernel.translated ? hex64(kernel.record.metadata.structure) : "");
  out.key("value").raw(value.empty() ? "null" : value);
  out.key("left_out_for").string(left_out_for);
  out.end_object();
  return text;
}

// The cause goes on from "left out for". The client knows those of the difficulty and the split by their words.
std::string left_out_json(const Kernel& kernel, std::string_view cause) { return item_json(kernel, "", cause); }

std::string rejected_json(const Kernel& kernel) {
  return left_out_json(kernel, fmt::format("being rejected as {}", kernel.rejection->reason));
}

template <typename Choice, std::size_t Count>
Choice choice_named(std::string_view what, const std::array<std::string_view, Count>& names, const std::string& name) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end())
    throw UsageError(fmt::format("{}: unknown '{}': choose from {}", what, name, fmt::join(names, ", ")));
  return static_cast<Choice>(found - names.begin());
}

exporting::FilterOptions filter_options(const json& given) {
  exporting::FilterOptions filter;
  if (const auto difficulty = text_keyword(given, "difficulty"))
    filter.difficulty = choice_named<Difficulty>("difficulty", kDifficultyNames, *difficulty);
  filter.tokens.high = count_keyword(given, "max_tokens", 1);
  return filter;
}

exporting::RowOptions row_options(const json& given, const Task& task, const eval::Language& target) {
  exporting::RowOptions options{.prompts = task.options_for(target)};
  options.prompts.task = task.name;
  if (flag_keyword(given, "chat").value_or(false)) options.form = exporting::Form::Chat;
  const bool quotes = flag_keyword(given, "quoted_python").value_or(false);
  if (quotes && !exporting::find_stage("target", target.name).is_warp_output())
    throw UsageError(fmt::format("quoted_python cannot be honoured: {} quotes none", target.name));
  options.prompts.strip_quoted_python = !quotes;
  options.extra_columns = true;
  options.with_record = true;
  options.tokenizer = text_keyword(given, "tokenizer").value_or("");
  return options;
}

Split wanted_split(const json& given, const SplitShares& shares) {
  const std::string name = text_keyword(given, "split").value_or("train");
  const std::optional<Split> split = find_split(name);
  if (!split) throw UsageError(fmt::format("split: unknown '{}': choose from train, validation, test", name));
  if (shares[static_cast<int>(*split)] == 0) throw UsageError(fmt::format("the share of the split {} is zero", name));
  return *split;
}

}  // namespace

std::shared_ptr<const RecordSource> Maker::source_for(const Settings& settings) {
  return sources_.get(command_flags(settings), settings)->source;
}

std::string Maker::generate(const json& request) {
  const auto pipeline = source_for(settings_to_generate(request.at("settings")));
  return for_each_index(request, [&](std::uint64_t index) {
    Kernel kernel = pipeline->draft(index);
    pipeline->finish({&kernel, 1});
    return kernel.rejection ? rejected_json(kernel) : item_json(kernel, record_json(kernel.record));
  });
}

std::string Maker::lower(const json& request) {
  const Settings settings = settings_to_lower(request.at("settings"));
  const std::string script = request.at("source");
  Kernel kernel = extracted_kernel(project::standalone_source(script, request.value("kernel", ""), settings.dialect()),
                                   {"kernel.py", 1});
  lowerings_.get(command_flags(settings), settings, PipelineExtras{.any_size = true})->process(kernel);
  if (kernel.rejection) throw Refusal(kernel.rejection->reason, kernel.rejection->detail);
  return record_json(kernel.record);
}

std::string Maker::problems(const json& request) {
  const json& given = request.at("options");
  const Source source = source_named_in(request.at("settings"));
  const Task& task = task_named(text_keyword(given, "task").value_or(kDefaultTask), source);
  const eval::Language& target =
      eval::language_named(text_keyword(given, "target").value_or(std::string(task.default_target)));
  AssignmentOptions{.task = &task, .target = &target}.with_defaults(true, source);  // Refuses what cannot be judged.
  const exporting::Stage& stage = exporting::find_stage("target", target.name);
  const exporting::FilterOptions filter = filter_options(given);
  const exporting::RowOptions options = row_options(given, task, target);
  exporting::check_bounds(filter, options);
  const Settings settings = settings_for_problems(request.at("settings"), stage, filter.difficulty);
  if (task.needs_examples && settings.verify != Verify::Run)
    throw UsageError(fmt::format(R"(the task {} needs examples, and so verify="run")", task.name));
  const Split split = wanted_split(given, settings.split);
  const auto rows = row_makers_.get(given.dump().append(name_of(source)), options, source);
  Settings with_gradients = settings;
  with_gradients.backward |= task.likes_gradients && !request.at("settings").contains("backward");
  const std::array pipelines = {source_for(settings), source_for(with_gradients)};

  return for_each_index(request, [&](std::uint64_t index) {
    const auto& pipeline = pipelines[RandomStream(0, index, "gradients").chance(kShareWithGradients) ? 1 : 0];
    Kernel kernel = pipeline->draft(index);
    if (filter.difficulty && (kernel.rejection || exporting::excluding_flag(filter, kernel.record, std::nullopt)))
      return left_out_json(kernel, "lacking that difficulty");
    if (kernel.rejection) return rejected_json(kernel);
    if (split_of(kernel.record.metadata.structure, settings.split) != split)
      return left_out_json(kernel, "being in another split");
    // A draft has its C++, so a long one need not be compiled.
    if (stage.code == &Record::cpp_forward && filter.tokens.is_set() &&
        exporting::excluding_flag(filter, rows->make(kernel.record)))
      return left_out_json(kernel, kTooLong);
    pipeline->finish({&kernel, 1});
    if (kernel.rejection) return rejected_json(kernel);
    if (target.is_backward && !has_gradients(kernel.record)) return left_out_json(kernel, "having no gradients");
    exporting::Row row = rows->make(kernel.record);
    if (!row.left_out.empty()) return left_out_json(kernel, row.left_out);
    if (exporting::excluding_flag(filter, row)) return left_out_json(kernel, kTooLong);
    row.json.pop_back();
    return item_json(kernel, row.json);
  });
}

}  // namespace kgen::serve
